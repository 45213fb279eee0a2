/* Describes a Mali's feeds from the catalog. */
#pragma once

#include "drivers/panfrost/dump.h"
#include "drivers/source.h"

/* The counters feed begins with these two totals if the GPU has a known clock. */
enum {
	COLUMN_CLOCK_CYCLES,
	COLUMN_BUSY_NS
};

/* Also names the model and lays the dump out. */
void panfrost_describe(struct source *source, const struct mali_params *params, bool has_clock,
		       struct dump_layout *layout);
