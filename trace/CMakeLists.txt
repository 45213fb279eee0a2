add_library(gpuring_record STATIC record.c)
