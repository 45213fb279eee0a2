add_executable(bare_loop bare_loop.c)
target_link_libraries(bare_loop PRIVATE gpuring_sampling)

add_executable(readers readers.c)
target_link_libraries(readers PRIVATE gpuring::gpuring)

add_executable(bare_stream bare_stream.c)
target_link_libraries(bare_stream PRIVATE gpuring_drivers)

add_library(show_allocations MODULE show_allocations.c)
set_target_properties(show_allocations PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests
	C_VISIBILITY_PRESET default)

add_executable(tracepoint_gpuring tracepoint_cost.c tracepoint_gpuring.c)
target_link_libraries(tracepoint_gpuring PRIVATE gpuring::trace)
pkg_check_modules(LTTNG IMPORTED_TARGET lttng-ust>=2.13)
if(LTTNG_FOUND)
	add_executable(tracepoint_lttng tracepoint_cost.c tracepoint_lttng.c)
	target_link_libraries(tracepoint_lttng PRIVATE PkgConfig::LTTNG ${CMAKE_DL_LIBS})
endif()

add_executable(frame_cost frame_cost.c)
target_link_libraries(frame_cost PRIVATE ${CMAKE_DL_LIBS})
