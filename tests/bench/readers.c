/*
 * Clients for the benchmarks.
 *   readers latest FIELD...                     prints the ns that a call costs, and a system
 * call's readers COUNT PERIOD_NS WAKE_NS FIELD...    keeps that many readers reading until it is
 * killed
 */
#include "base/clock.h"
#include "ring/gpuring.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TIMEOUT_MS 5000
#define CALLS 2'000'000

static struct gpuring_reader *attach(uint64_t period_ns, uint64_t wake_ns, char **names)
{
	static struct gpuring_list *list;
	struct gpuring_reader *reader;

	if ((!list && gpuring_list_open(nullptr, TIMEOUT_MS, &list) < 1) ||
	    gpuring_reader_open(gpuring_list_get_gpu(list, 0), GPURING_FEED_COUNTERS, &reader))
		exit(EXIT_FAILURE);
	for (; *names; names++)
		if (gpuring_reader_add(reader, *names) < 0)
			exit(EXIT_FAILURE);
	if (gpuring_reader_start(reader, period_ns, wake_ns) ||
	    gpuring_reader_wait(reader, TIMEOUT_MS))
		exit(EXIT_FAILURE);
	return reader;
}

static double ns_each(uint64_t start_ns, uint64_t calls)
{
	return (double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) / (double)calls;
}

/* Times calls that find a new record: many readers each take the same one. */
static double time_fresh_calls(char **names)
{
	enum {
		READERS = 200,
		PASSES = 200
	};
	struct gpuring_reader *readers[READERS];
	uint64_t spent_ns = 0;

	for (size_t i = 0; i < READERS; i++)
		readers[i] = attach(NS_PER_MS, GPURING_WAKE_NEVER, names);
	for (size_t pass = 0; pass < PASSES; pass++) {
		usleep(2000);

		uint64_t start_ns = boottime_ns();
		for (size_t i = 0; i < READERS; i++)
			gpuring_reader_latest(readers[i]);
		spent_ns += boottime_ns() - start_ns;
	}
	return (double)spent_ns / (READERS * PASSES);
}

static void time_latest(char **names)
{
	struct gpuring_reader *reader = attach(NS_PER_MS, GPURING_WAKE_NEVER, names);
	uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	for (size_t i = 0; i < CALLS; i++)
		gpuring_reader_latest(reader);
	printf("%f ", ns_each(start_ns, CALLS));

	start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	for (size_t i = 0; i < CALLS; i++)
		syscall(SYS_getppid);
	printf("%f ", ns_each(start_ns, CALLS));
	printf("%f\n", time_fresh_calls(names));
}

static void keep_reading(long count, uint64_t period_ns, uint64_t wake_ns, char **names)
{
	int epoll_fd = epoll_create1(0);
	struct epoll_event event = { .events = EPOLLIN };

	while (count--) {
		event.data.ptr = attach(period_ns, wake_ns, names);
		epoll_ctl(epoll_fd, EPOLL_CTL_ADD, gpuring_reader_get_fd(event.data.ptr), &event);
	}
	puts("attached");
	fflush(stdout);
	while (epoll_wait(epoll_fd, &event, 1, -1) == 1 && !gpuring_reader_read(event.data.ptr))
		while (gpuring_reader_next(event.data.ptr))
			;
}

int main(int argc, char **argv)
{
	if (argc > 2 && strcmp(argv[1], "latest") == 0)
		time_latest(argv + 2);
	else if (argc > 4)
		keep_reading(strtol(argv[1], nullptr, 10), strtoull(argv[2], nullptr, 10),
			     strtoull(argv[3], nullptr, 10), argv + 4);
	else
		return 2;
	return EXIT_SUCCESS;
}
