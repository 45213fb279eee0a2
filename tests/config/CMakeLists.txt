add_unit_test(config_flags gpuring_config)
if(NOT GPURING_MINIMAL)
	add_unit_test(config_file gpuring_config)
	target_compile_definitions(config_file_test PRIVATE
		SHIPPED_CONFIG="${PROJECT_SOURCE_DIR}/config/config.json")
endif()
