/* From a GPU's ticks to CLOCK_BOOTTIME, for a clock that drifts, wraps and resets. */
#pragma once

#include "trace/gpuring-trace.h"

/* One moment on both clocks. */
struct clock_pair {
	uint64_t ticks;
	uint64_t ns; /* 0 if the calibration failed */
};

struct gpu_clock {
	double tick_ns;
	bool measured; /* tick_ns is no longer the nominal one */
	uint32_t unused_bits;
	struct clock_pair anchor; /* where the measurement of the tick began */
};

/* From before a submission ran until after. */
struct clock_window {
	struct clock_pair before;
	struct clock_pair after;
	double tick_ns;
	uint32_t unused_bits;
	bool steady; /* no reset lies between */
};

struct clock_pair gpu_clock_calibrate(const struct gpuring_trace_queue_options *options);

/* Also refines the length of a tick. */
struct clock_window gpu_clock_span(struct gpu_clock *clock, struct clock_pair before,
				   struct clock_pair after);

/* The time of a timestamp, or 0 if it could be from either side of a reset, or from neither. */
uint64_t clock_window_place(const struct clock_window *window, uint64_t ticks);
