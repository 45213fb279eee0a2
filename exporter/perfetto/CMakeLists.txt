find_package(ZLIB REQUIRED)
find_path(NANOPB_INCLUDE_DIR pb_encode.h PATH_SUFFIXES nanopb REQUIRED)
find_library(NANOPB_LIBRARY protobuf-nanopb REQUIRED)
find_program(NANOPB_GENERATOR NAMES nanopb_generator nanopb_generator.py REQUIRED)

# Generates NAME.pb.c and NAME.pb.h from NAME.proto and NAME.options in the calling folder.
function(add_nanopb_messages name)
	set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name})
	add_custom_command(OUTPUT ${stem}.pb.c ${stem}.pb.h
		COMMAND ${NANOPB_GENERATOR} --quiet -D ${CMAKE_CURRENT_BINARY_DIR} ${name}.proto
		WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} DEPENDS ${name}.proto ${name}.options)
	add_library(gpuring_${name}_messages STATIC ${stem}.pb.c)
	target_include_directories(gpuring_${name}_messages SYSTEM PUBLIC ${NANOPB_INCLUDE_DIR}
		${PROJECT_BINARY_DIR})
	target_link_libraries(gpuring_${name}_messages PUBLIC ${NANOPB_LIBRARY})
	target_link_libraries(gpuring_outputs PUBLIC gpuring_${name}_messages)
endfunction()

add_nanopb_messages(trace)
target_sources(gpuring_outputs PRIVATE buffer.c counters.c descriptor.c events.c feed.c file.c
	processes.c sequence.c tracks.c writer.c)
target_link_libraries(gpuring_outputs PUBLIC ZLIB::ZLIB)
