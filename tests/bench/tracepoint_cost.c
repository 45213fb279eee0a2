/*
 * Prints the thread's CPU time for each tracepoint, in nanoseconds.
 *
 *     tracepoint_cost off | paced | flat-out  EVENTS
 */
#include "tests/bench/tracepoint_cost.h"

#include "base/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PACED_CALLS 20 /* 2000 events a frame, which every reader keeps up with */
#define PACED_SLEEP_US 16000
#define WARM_UP_CALLS 200

static uint64_t time_calls(void (*fire)(uint64_t, const char *), uint64_t calls)
{
	uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	for (uint64_t call = 0; call < calls; call++)
		fire(call, "shadow-map");
	return clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
}

static uint64_t time_paced(uint64_t calls)
{
	uint64_t cpu_ns = 0;

	for (uint64_t done = 0; done < calls; done += PACED_CALLS) {
		cpu_ns += time_calls(tracer_fire, PACED_CALLS);
		usleep(PACED_SLEEP_US);
	}
	return cpu_ns;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;

	uint64_t calls = strtoull(argv[2], nullptr, 10) / TRACER_EVENTS_PER_CALL;
	tracer_open();
	time_paced(WARM_UP_CALLS);

	uint64_t cpu_ns =
		!strcmp(argv[1], "paced")
			? time_paced(calls)
			: time_calls(strcmp(argv[1], "off") ? tracer_fire : tracer_fire_only,
				     calls);
	printf("%f\n", (double)cpu_ns / (double)(calls * TRACER_EVENTS_PER_CALL));
	return 0;
}
