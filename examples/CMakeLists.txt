set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

foreach(example batches hud)
	add_executable(${example} ${example}.c)
	target_link_libraries(${example} PRIVATE gpuring::gpuring)
endforeach()

add_subdirectory(trace)
