pkg_check_modules(LIBDRM REQUIRED IMPORTED_TARGET GLOBAL libdrm)

add_library(gpuring_drivers STATIC node.c probe.c source.c table.c panfrost/clock.c panfrost/dump.c
	panfrost/fields.c panfrost/panfrost.c)
target_link_libraries(gpuring_drivers PUBLIC gpuring_base gpuring_catalog PkgConfig::LIBDRM m)
# Adding up a dump is the sampler's inner loop, and -O2 alone leaves it scalar under gcc.
set_source_files_properties(panfrost/dump.c PROPERTIES COMPILE_OPTIONS -ftree-vectorize)

foreach(folder msm usage)
	if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
		add_subdirectory(${folder})
		execute_process(COMMAND grep -rq "source_ops ${folder}_source =" ${CMAKE_CURRENT_SOURCE_DIR}/${folder}
			RESULT_VARIABLE missing)
		if(NOT missing)
			target_link_options(gpuring_drivers INTERFACE LINKER:-u,${folder}_source)
		endif()
	endif()
endforeach()
