/* Keeps a file for node_exporter's textfile collector: `gpuring-exporter --format prometheus`. */
#pragma once

#include <stdint.h>

#define PROMETHEUS_DEFAULT_PATH "/var/lib/prometheus/node-exporter/gpuring.prom"

struct job;

/*
 * Runs until a signal or the end of the duration, and outlives the sampler. Failures are logged
 * here; -EINVAL means wrong usage.
 */
int prometheus_run(const struct job *job);
