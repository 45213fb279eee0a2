add_library(gpuring_record STATIC record.c)

add_library(libgpuring_trace SHARED batch.c frames.c gl_timer.c gpu_clock.c link.c process.c
	queue.c switches.c trace_file.c track.c writer.c)
add_library(gpuring::trace ALIAS libgpuring_trace)
target_link_libraries(libgpuring_trace PRIVATE gpuring_record gpuring_json gpuring_ring
	Threads::Threads)
# The vectorizer joins fresh 8-byte stores into 16-byte loads, which stall on them.
target_compile_options(libgpuring_trace PRIVATE -fno-tree-vectorize -fno-tree-slp-vectorize)
target_compile_options(libgpuring_trace PRIVATE -fno-plt)
target_compile_options(gpuring_record PRIVATE -fno-plt)
# Never unloaded, because threads run its code when they end.
target_link_options(libgpuring_trace PRIVATE LINKER:-z,nodelete
	LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/libgpuring-trace.map)
target_include_directories(libgpuring_trace INTERFACE
	$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
	$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(libgpuring_trace PROPERTIES OUTPUT_NAME gpuring-trace EXPORT_NAME trace
	VERSION 0.1.0 SOVERSION 0 PUBLIC_HEADER gpuring-trace.h)
install(TARGETS libgpuring_trace EXPORT gpuring)

configure_file(gpuring-trace.pc.in gpuring-trace.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gpuring-trace.pc
	DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

add_library(gpuring-frames MODULE preload/contexts.c preload/entry_points.c preload/hooks.c
	preload/lookup.c)
target_link_libraries(gpuring-frames PRIVATE libgpuring_trace gpuring_base ${CMAKE_DL_LIBS})
target_link_options(gpuring-frames PRIVATE LINKER:-Bsymbolic-functions)
set_source_files_properties(preload/lookup.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
set_target_properties(gpuring-frames PROPERTIES INSTALL_RPATH "$ORIGIN/.."
	LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/gpuring)
install(TARGETS gpuring-frames DESTINATION ${CMAKE_INSTALL_LIBDIR}/gpuring)
