target_sources(gpuring_outputs PRIVATE application.c collector.c thread_ring.c)
target_link_libraries(gpuring_outputs PUBLIC gpuring_record)
