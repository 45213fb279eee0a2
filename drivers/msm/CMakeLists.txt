target_sources(gpuring_drivers PRIVATE fields.c msm.c packets.c records.c stream.c submit.c tally.c)
