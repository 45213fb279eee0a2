/*
 * Sleeps until a deadline, dumps, and repeats. usage: bare_loop PERIOD_NS [floor|times]
 *   floor  sleeps as the sampler does, which is the cheapest way known
 *   times  prints the time of each dump
 */
#include "base/clock.h"
#include "drivers/panfrost/uapi.h"
#include "sampler/alarm.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

#define LARGEST_DUMP_WORDS (82 * 64)

int main(int argc, char **argv)
{
	static uint32_t dump[LARGEST_DUMP_WORDS];
	uint64_t period_ns = argc > 1 ? strtoull(argv[1], nullptr, 10) : 0;
	bool is_floor = argc > 2 && strcmp(argv[2], "floor") == 0;
	bool prints_times = argc > 2 && strcmp(argv[2], "times") == 0;
	struct alarm alarm;
	int fd = open("/dev/dri/renderD128", O_RDWR);

	if (!period_ns || (is_floor && alarm_open(&alarm)) ||
	    ioctl(fd, PANFROST_ENABLE, &(struct panfrost_enable){ .enable = 1 })) {
		perror("bare_loop");
		return EXIT_FAILURE;
	}
	prctl(PR_SET_TIMERSLACK, 1UL, 0, 0, 0);

	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	for (uint64_t deadline_ns = start_ns - (is_floor ? start_ns % NS_PER_MS : 0);;) {
		struct timespec deadline = timespec_from_ns(deadline_ns);

		if (is_floor)
			alarm_sleep(&alarm, deadline_ns);
		else
			clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, nullptr);
		if (ioctl(fd, PANFROST_DUMP, &(struct panfrost_dump){ .buffer = (uintptr_t)dump }))
			return EXIT_FAILURE;

		uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
		if (prints_times)
			printf("%" PRIu64 "\n", now_ns);
		/* A tick that has passed is missed, not made up for. */
		while (deadline_ns <= now_ns)
			deadline_ns += period_ns;
	}
}
