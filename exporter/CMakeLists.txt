add_library(gpuring_json STATIC json/encode.c)
target_link_libraries(gpuring_json PUBLIC gpuring_base)

add_library(gpuring_outputs STATIC selection.c)
target_link_libraries(gpuring_outputs PUBLIC gpuring_config gpuring_json gpuring_ring
	Threads::Threads)

foreach(folder perfetto traced collector)
	if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
		add_subdirectory(${folder})
	endif()
endforeach()
