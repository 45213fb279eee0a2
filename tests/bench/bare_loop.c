/* The least that any sampler can cost: sleep until a deadline, dump, repeat. bare_loop PERIOD_NS */
#include "base/clock.h"
#include "drivers/panfrost/uapi.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

#define LARGEST_DUMP_WORDS (82 * 64)

int main(int argc, char **argv)
{
	static uint32_t dump[LARGEST_DUMP_WORDS];
	uint64_t period_ns = argc == 2 ? strtoull(argv[1], NULL, 10) : 0;
	int fd = open("/dev/dri/renderD128", O_RDWR);

	if (!period_ns || ioctl(fd, PANFROST_ENABLE, &(struct panfrost_enable){ .enable = 1 })) {
		perror("bare_loop");
		return EXIT_FAILURE;
	}
	prctl(PR_SET_TIMERSLACK, 1UL, 0, 0, 0);
	for (uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC);;) {
		struct timespec deadline = timespec_from_ns(deadline_ns);

		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
		if (ioctl(fd, PANFROST_DUMP, &(struct panfrost_dump){ .buffer = (uintptr_t)dump }))
			return EXIT_FAILURE;
		/* A tick that has passed is missed, not made up for. */
		for (uint64_t now_ns = clock_ns(CLOCK_MONOTONIC); deadline_ns <= now_ns;)
			deadline_ns += period_ns;
	}
}
