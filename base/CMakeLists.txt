add_library(gpuring_base STATIC
	array.c duration.c file.c folder.c log.c service.c socket.c text.c usage.c)
