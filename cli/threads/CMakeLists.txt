add_library(gpuring_threads STATIC attach.c counters.c perf_buffer.c records.c slices.c support.c
	table.c threads.c)
target_link_libraries(gpuring_threads PUBLIC gpuring_base)
