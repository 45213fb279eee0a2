target_sources(gpuring_drivers PRIVATE clients.c fdinfo.c holders.c)
