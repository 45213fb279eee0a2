add_library(gpuring_ring STATIC ring.c)
target_link_libraries(gpuring_ring PUBLIC gpuring_base gpuring_catalog)
