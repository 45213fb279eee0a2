target_sources(gpuring_drivers PRIVATE fields.c msm.c packets.c privileged.c records.c
	stream.c submit.c tally.c)
