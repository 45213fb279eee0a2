add_nanopb_messages(ipc)
target_sources(gpuring_outputs PRIVATE chunks.c frames.c gpus.c instance.c port.c request.c
	sources.c tap.c traced.c traces.c trust.c)

foreach(config flight-recorder gpu-and-cpu gpu-counters long-trace)
	install(FILES ${PROJECT_SOURCE_DIR}/config/${config}.pbtxt
		DESTINATION ${CMAKE_INSTALL_DATADIR}/gpuring)
endforeach()
