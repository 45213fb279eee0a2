add_nanopb_messages(ipc)
target_sources(gpuring_outputs PRIVATE chunks.c frames.c gpus.c instance.c port.c request.c
	sources.c tap.c traced.c trust.c)
