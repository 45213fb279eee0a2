/* How much of a run the GPU was the limit for, which the mean load hides. */
#pragma once

#include "cli/summary/series.h"

/* The load from which the GPU counts as the limit. */
#define SATURATED_PERCENT 85

struct load_window {
	double length_ns;
	double load; /* percent times nanoseconds */
};

/* Starts out zeroed. */
struct saturation {
	bool has_load;
	size_t load_position;
	struct load_window whole; /* the latest to be completed, not yet judged */
	struct load_window open;
	double judged_ns;
	double saturated_ns;
};

/* Follows the field called `load`, if the series has one. */
void saturation_watch(struct saturation *saturation, const struct series *series, const char *load);

void saturation_add(struct saturation *saturation, const struct gpuring_sample *sample);

/* The share in percent; NaN if the load was unknown for most of `run_ns`. */
double saturation_settle(struct saturation *saturation, double run_ns);
