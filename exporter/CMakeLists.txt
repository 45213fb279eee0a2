add_library(gpuring_json STATIC json/encode.c)
target_link_libraries(gpuring_json PUBLIC gpuring_base)

add_library(gpuring_outputs STATIC selection.c session.c sink.c streams.c writer/thread.c
	json/describe.c json/event.c json/output.c json/values.c)
target_link_libraries(gpuring_outputs PUBLIC gpuring_config gpuring_json gpuring_ring
	Threads::Threads)

if(GPURING_MINIMAL)
	target_sources(gpuring_outputs PRIVATE writer/no_uring.c)
else()
	pkg_check_modules(LIBURING REQUIRED IMPORTED_TARGET GLOBAL liburing)
	target_sources(gpuring_outputs PRIVATE writer/uring.c)
	target_link_libraries(gpuring_outputs PRIVATE PkgConfig::LIBURING)
endif()

foreach(folder perfetto traced collector)
	if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
		add_subdirectory(${folder})
	endif()
endforeach()

add_executable(gpuring-exporter job.c loop.c main.c prometheus/page.c prometheus/prometheus.c
	prometheus/series.c prometheus/tally.c prometheus/textfile.c)
target_link_libraries(gpuring-exporter PRIVATE gpuring_outputs)
install(TARGETS gpuring-exporter)

# Until every folder is there.
foreach(part perfetto:perfetto_output_open traced:traced_run collector:collector_open)
	string(REPLACE ":" ";" part ${part})
	list(GET part 0 folder)
	list(GET part 1 symbol)
	if(NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
		target_link_options(gpuring-exporter PRIVATE LINKER:--defsym=${symbol}=0)
	endif()
endforeach()
