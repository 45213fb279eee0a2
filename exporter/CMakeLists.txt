add_library(gpuring_json STATIC json/encode.c json/event.c)
target_link_libraries(gpuring_json PUBLIC gpuring_base)

add_library(gpuring_outputs STATIC selection.c session.c sink.c streams.c writer/thread.c
	json/describe.c json/output.c json/values.c)
target_link_libraries(gpuring_outputs PUBLIC gpuring_config gpuring_json gpuring_ring
	Threads::Threads)
set_source_files_properties(collector/thread_ring.c json/values.c perfetto/counters.c
	traced/chunks.c PROPERTIES COMPILE_OPTIONS -O2)

if(GPURING_MINIMAL)
	target_sources(gpuring_outputs PRIVATE writer/no_uring.c)
else()
	pkg_check_modules(LIBURING REQUIRED IMPORTED_TARGET GLOBAL liburing)
	target_sources(gpuring_outputs PRIVATE writer/uring.c)
	target_link_libraries(gpuring_outputs PRIVATE PkgConfig::LIBURING)
endif()

add_subdirectory(collector)
add_subdirectory(perfetto)
add_subdirectory(traced)

add_executable(gpuring-exporter job.c loop.c main.c prometheus/page.c prometheus/prometheus.c
	prometheus/series.c prometheus/tally.c prometheus/textfile.c)
target_link_libraries(gpuring-exporter PRIVATE gpuring_outputs)
install(TARGETS gpuring-exporter)
