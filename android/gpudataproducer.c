/*
 * What Android's launcher, gpu_counter_producer, loads and calls. The exporter is the producer, so
 * this registers nothing with traced.
 */
#include "base/log.h"

#include <sys/system_properties.h>
#include <unistd.h>

/* The launcher runs as the shell, which may not start services; gpuring.rc acts on this instead. */
#define START_PROPERTY "debug.gpuring.start"

[[gnu::visibility("default"), noreturn]] void start(void);

void start(void)
{
	if (__system_property_set(START_PROPERTY, "1"))
		log_error("cannot set " START_PROPERTY "; if the services are stopped, run "
			  "'start vendor.gpuring-sampler; start vendor.gpuring-exporter' as root");
	/* Profilers take the launcher's exit for the producer's. */
	for (;;)
		pause();
}
