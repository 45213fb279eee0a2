pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# A cmocka program from NAME_test.c, linked with the libraries named after it.
function(add_unit_test name)
	add_executable(${name}_test ${name}_test.c)
	target_link_libraries(${name}_test PRIVATE ${ARGN} PkgConfig::CMOCKA m)
	add_test(NAME ${name} COMMAND ${name}_test)
endfunction()

foreach(area android bench catalog cli config exporter faults fuzz msm perfetto ring sim trace usage)
	add_subdirectory(${area})
endforeach()
