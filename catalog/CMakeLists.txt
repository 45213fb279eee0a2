add_library(gpuring_catalog STATIC formula.c)
