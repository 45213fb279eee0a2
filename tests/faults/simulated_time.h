/* Replaces the C library's clocks and timer descriptors with ones that move only when told to. */
#pragma once

#include <stdint.h>

/* Fires the timers that are due. CLOCK_BOOTTIME is ahead of CLOCK_MONOTONIC by `slept_ns`. */
void simulated_time_set(uint64_t monotonic_ns, uint64_t slept_ns);

/* The CLOCK_MONOTONIC time at which the next timer fires, or UINT64_MAX. */
uint64_t simulated_time_next_timer_ns(void);
