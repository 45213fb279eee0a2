add_library(trace_test_support STATIC capture.c fake_gpu.c lingering.c)
target_link_libraries(trace_test_support PUBLIC gpuring::trace gpuring_outputs PkgConfig::CMOCKA)

add_unit_test(tracepoints trace_test_support)
add_unit_test(collector trace_test_support)
add_unit_test(frames trace_test_support)
add_unit_test(gpu_clock gpuring::trace)
target_sources(gpu_clock_test PRIVATE ${PROJECT_SOURCE_DIR}/trace/gpu_clock.c)
if(TARGET gpuring_threads)
	add_unit_test(threads gpuring_threads trace_test_support)
endif()

add_executable(egl_user egl_user.c)
target_link_libraries(egl_user PRIVATE ${CMAKE_DL_LIBS})
