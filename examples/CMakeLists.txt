set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

add_executable(hud hud.c)
target_link_libraries(hud PRIVATE gpuring::gpuring)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/trace/CMakeLists.txt)
	add_subdirectory(trace)
endif()
