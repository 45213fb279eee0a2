add_executable(bare_loop bare_loop.c)

add_executable(readers readers.c)
target_link_libraries(readers PRIVATE gpuring::gpuring)

add_executable(bare_stream bare_stream.c)
target_link_libraries(bare_stream PRIVATE gpuring_drivers)

add_library(show_allocations MODULE show_allocations.c)
set_target_properties(show_allocations PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests
	C_VISIBILITY_PRESET default)
