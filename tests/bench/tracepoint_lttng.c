#ifndef __clang_analyzer__
#define _LGPL_SOURCE /* its fastest form, with the RCU calls inline */
#endif
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tests/bench/tracepoint_lttng.h"

#include "tests/bench/tracepoint_cost.h"

void tracer_open(void)
{
}

void tracer_fire_only(uint64_t frame, const char *label)
{
	for (uint64_t index = 0; index < TRACER_EVENTS_PER_CALL; index++)
		lttng_ust_tracepoint(bench, draw, frame, index, 0.5, label);
}

void tracer_fire(uint64_t frame, const char *label)
{
	tracer_fire_only(frame, label);
}
