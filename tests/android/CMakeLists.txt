include_directories(include)

add_library(gpudataproducer MODULE ${PROJECT_SOURCE_DIR}/android/gpudataproducer.c)
target_link_libraries(gpudataproducer PRIVATE gpuring_base)
set_target_properties(gpudataproducer PROPERTIES
	LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

add_executable(android_launcher launcher.c)
target_link_libraries(android_launcher PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(android_launcher PROPERTIES ENABLE_EXPORTS ON C_VISIBILITY_PRESET default)
