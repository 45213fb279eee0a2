add_unit_test(counters gpuring_outputs)
add_unit_test(chunks gpuring_outputs)
add_unit_test(traced_frames gpuring_outputs)

add_executable(write_events write_events.c)
target_link_libraries(write_events PRIVATE gpuring_outputs)
