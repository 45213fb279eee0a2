# All but main(), so that tests and fuzzers can link it.
add_library(gpuring_cli STATIC
	child.c connection.c doctor.c document.c identity.c list.c paths.c
	private_sampler.c progress.c quantity.c record.c run.c run_options.c scratch.c signals.c
	stat.c style.c
	doctor/checkup.c doctor/gpus.c doctor/system.c
	summary/application.c summary/frames.c summary/histogram.c summary/output.c summary/print.c
	summary/print_application.c summary/print_json.c summary/processes.c summary/roster.c
	summary/rules.c summary/saturation.c summary/sections.c summary/series.c summary/summary.c
	summary/timeline.c summary/verdict.c)
add_subdirectory(threads)
target_link_libraries(gpuring_cli PUBLIC gpuring_outputs gpuring_drivers gpuring_threads m)
set_source_files_properties(paths.c PROPERTIES
	COMPILE_DEFINITIONS GPURING_BIN_TO_LIB="${BIN_TO_LIB}")

# The name gpuring is the shared library's.
add_executable(gpuring_program main.c)
set_target_properties(gpuring_program PROPERTIES OUTPUT_NAME gpuring)
target_link_libraries(gpuring_program PRIVATE gpuring_cli)
install(TARGETS gpuring_program)

if(GPURING_MINIMAL)
	target_sources(gpuring_program PRIVATE extras_minimal.c)
	return()
endif()

pkg_check_modules(CLI_JSON REQUIRED IMPORTED_TARGET GLOBAL json-c)
pkg_check_modules(NCURSES REQUIRED IMPORTED_TARGET GLOBAL ncursesw)
target_sources(gpuring_cli PRIVATE
	gate.c report.c top.c summary/compare.c
	recording/decode_data.c recording/decode_gpu.c recording/decoder.c recording/line.c
	recording/recording.c recording/scan.c
	top/graphs.c top/monitor.c top/screen.c top/tables.c top/view.c)
target_link_libraries(gpuring_cli PUBLIC PkgConfig::CLI_JSON PRIVATE PkgConfig::NCURSES)
target_sources(gpuring_program PRIVATE extras_full.c)
target_link_libraries(gpuring_program PRIVATE gpuring_sim_board)
