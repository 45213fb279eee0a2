add_unit_test(sink gpuring_outputs)
if(NOT GPURING_MINIMAL)
	add_unit_test(json_encode gpuring_outputs PkgConfig::JSON_C)
endif()

add_executable(without_io_uring without_io_uring.c)
