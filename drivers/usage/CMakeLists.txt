target_sources(gpuring_drivers PRIVATE clients.c clocks.c fdinfo.c fields.c heat.c holders.c
	kept.c ledger.c load.c meter.c power.c survey.c sysfs.c usage.c)
