/* The grid of absolute deadlines on which a source is sampled. */
#pragma once

#include "base/array.h"

#include <stdint.h>

struct schedule {
	uint64_t period_ns; /* 0 while nobody asks */
	uint64_t next_ns;
	uint64_t due_ns; /* the latest tick served */
	uint64_t missed_ticks;
};

/* The longest period within the limit that divides a client's, so that its deadlines are ticks. */
static inline uint64_t schedule_divide(uint64_t period_ns, uint64_t limit_ns)
{
	uint64_t parts = (period_ns + limit_ns - 1) / limit_ns;

	return (period_ns + parts - 1) / parts;
}

/* A new period, with its ticks in step with `phase_ns`. */
static inline void schedule_set(struct schedule *schedule, uint64_t period_ns, uint64_t phase_ns,
				uint64_t now_ns)
{
	schedule->period_ns = period_ns;
	schedule->next_ns =
		now_ns + (phase_ns % period_ns + period_ns - now_ns % period_ns) % period_ns;
}

/* A record at `ts_ns` serves the latest tick up to then. Returns how many it passes over. */
static inline uint64_t schedule_serve(struct schedule *schedule, uint64_t ts_ns)
{
	if (ts_ns < schedule->next_ns)
		return 0;

	uint64_t late_ns = ts_ns - schedule->next_ns;
	uint64_t passed = late_ns < schedule->period_ns ? 0 : late_ns / schedule->period_ns;
	schedule->due_ns = schedule->next_ns + passed * schedule->period_ns;
	schedule->next_ns = schedule->due_ns + schedule->period_ns;
	return passed;
}

/* The kernel times a stream's records: follow its grid, smoothing over the jitter. */
static inline void schedule_follow(struct schedule *schedule, uint64_t ts_ns)
{
	uint64_t expected_ns = schedule->due_ns + schedule->period_ns;
	uint64_t error_ns = MAX(ts_ns, expected_ns) - MIN(ts_ns, expected_ns);

	schedule->due_ns =
		error_ns < schedule->period_ns / 2 ? expected_ns : MAX(ts_ns, schedule->due_ns);
}
