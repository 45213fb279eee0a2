/* Turns one client's readings of one engine into increases of busy time. */
#pragma once

#include "drivers/usage/fdinfo.h"

/* A zeroed meter takes its first reading as the baseline. */
struct meter {
	bool started;
	uint64_t highest; /* ns, or cycles where the driver gives no time */
	uint64_t elapsed_cycles;
	double ns_per_cycle; /* 0 until two readings in a row have shown it */
};

/* Whether the reading holds busy time, or the cycles to work it out from. */
bool meter_can_read(const struct fdinfo_engine *reading);

/* For a client opened within the interval: counts from 0, if its time can fit in there. */
void meter_start_at_zero(struct meter *meter, const struct fdinfo_engine *reading,
			 uint64_t interval_ns);

/* The GPU has slept since the previous reading, so its clock may have stopped or restarted. */
void meter_sleep(struct meter *meter);

/* The busy time since the previous reading, which was `interval_ns` ago. */
uint64_t meter_advance(struct meter *meter, const struct fdinfo_engine *reading,
		       uint64_t interval_ns);
