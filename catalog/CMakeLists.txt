add_library(gpuring_catalog STATIC formula.c metrics.c mali/counters.c mali/metrics.c mali/models.c
	adreno/chips.c adreno/groups.c adreno/inputs.c adreno/metrics.c)
