/* Turns cycles into time. A Mali counts no idle cycles, so its clock has to come from devfreq. */
#pragma once

#include "drivers/probe.h"

struct mali_clock {
	int fd;		   /* negative without devfreq */
	double per_ns;	   /* cycles, at the rate that held when the open interval began */
	double now_per_ns; /* at the latest reading */
	double cycles_fraction;
	double busy_fraction;
};

/* Opens devfreq anew, as the driver may have been rebound. False if it gives no clock. */
bool mali_clock_open(struct mali_clock *clock, const struct gpu *gpu);

/* Reads the clock. True if it has changed, so that the interval should end here. */
bool mali_clock_has_changed(struct mali_clock *clock);

/*
 * Ends an interval of `elapsed_ns`, and at most `longest_ns`, adding to the two totals. Summing
 * time and not cycles keeps a window right when the clock changes within it.
 */
void mali_clock_account(struct mali_clock *clock, uint64_t elapsed_ns, uint64_t longest_ns,
			uint32_t active_cycles, uint64_t *clock_cycles, uint64_t *busy_ns);
