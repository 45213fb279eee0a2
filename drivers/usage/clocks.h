/* A GPU's clock with its limits and governor. */
#pragma once

#include "drivers/source.h"
#include "drivers/usage/sysfs.h"

struct clock_files;

enum clock_state {
	CLOCK_RUNNING,
	CLOCK_STOPPED,	  /* the GPU sleeps, and sysfs holds the last rate that was set */
	CLOCK_UNREADABLE, /* it sleeps, and any read would wake it */
};

struct clocks {
	const struct clock_files *files; /* NULL if there is no clock */
	char folder[SYSFS_PATH_BYTES];
	char governors[256];
	double top_hz;
	struct residency_file residency;
	struct {
		struct kept_file current, min, max, governor;
	} kept;
	uint64_t cycles;
	uint64_t running_ns;
	struct {
		uint32_t clock, min, max, top, cycles, running_ns, governor;
	} columns;
};

/* Adds the fields that this GPU has. `top_hz` is fdinfo's figure, or NaN. */
void clocks_open(struct clocks *clocks, struct source *source, double top_hz);

/* Sets their values, `interval_ns` after the previous call; 0 takes a baseline. */
void clocks_sample(struct clocks *clocks, struct source *source, enum clock_state state,
		   uint64_t interval_ns);

void clocks_close_files(struct clocks *clocks);
