/* A producer for Perfetto's tracing service: `gpuring-exporter --format traced`. */
#pragma once

#include <stdint.h>

struct traced_options {
	const char *socket;	   /* the sampler's; NULL for the default */
	const char *events_socket; /* where applications hand in events; NULL or "" for none */
	uint64_t duration_ns;	   /* 0 runs until a signal */
};

/*
 * Serves traces until a signal or the end of the duration, then returns 0. It waits for traced and
 * the sampler, and outlives both. Tells systemd that it is ready, and feeds its watchdog. Failures
 * are logged here.
 */
int traced_run(const struct traced_options *options);
