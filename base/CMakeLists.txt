add_library(gpuring_base STATIC
	array.c closer.c duration.c file.c folder.c heap.c log.c service.c socket.c text.c usage.c)
target_link_libraries(gpuring_base PUBLIC Threads::Threads)
