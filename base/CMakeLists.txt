add_library(gpuring_base STATIC array.c duration.c file.c log.c service.c socket.c text.c usage.c)
