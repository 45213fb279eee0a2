#include "tests/faults/simulated_time.h"

#include "base/array.h"
#include "base/clock.h"
#include "sim/preload/preload.h"
#include "tests/unit.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define MAX_FD 256

/* A timer is an eventfd. Its owner may close that at any time, so it fires through a copy. */
static struct timer {
	int copy;
	clockid_t clock;
	uint64_t due_ns; /* on its own clock; 0 while disarmed */
} timers[MAX_FD];
static uint64_t now_ns;
static uint64_t asleep_ns;

static uint64_t lead_ns(clockid_t clock)
{
	return clock == CLOCK_MONOTONIC ? 0 : asleep_ns;
}

void simulated_time_set(uint64_t monotonic_ns, uint64_t slept_ns)
{
	now_ns = monotonic_ns;
	asleep_ns = slept_ns;
	for (struct timer *timer = timers; timer < timers + MAX_FD; timer++) {
		if (timer->due_ns && timer->due_ns <= clock_ns(timer->clock)) {
			timer->due_ns = 0;
			eventfd_write(timer->copy, 1);
		}
	}
}

uint64_t simulated_time_next_timer_ns(void)
{
	uint64_t next_ns = UINT64_MAX;

	for (const struct timer *timer = timers; timer < timers + MAX_FD; timer++)
		if (timer->due_ns)
			next_ns = MIN(next_ns, timer->due_ns - lead_ns(timer->clock));
	return next_ns;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */

EXPORT int clock_gettime(clockid_t clock, struct timespec *now)
{
	*now = timespec_from_ns(now_ns + lead_ns(clock));
	return 0;
}

int timerfd_create(clockid_t clock, int flags)
{
	int fd = eventfd(0, flags | EFD_NONBLOCK);

	if (fd < 0)
		return fd;
	assert_true(fd < MAX_FD);
	if (timers[fd].copy)
		close(timers[fd].copy);
	timers[fd] = (struct timer){ .copy = fcntl(fd, F_DUPFD_CLOEXEC, MAX_FD), .clock = clock };
	return fd;
}

int timerfd_settime(int fd, int flags, const struct itimerspec *setting, struct itimerspec *old)
{
	uint64_t due_ns =
		(uint64_t)setting->it_value.tv_sec * NS_PER_S + (uint64_t)setting->it_value.tv_nsec;
	eventfd_t expirations;

	assert_null(old);
	eventfd_read(fd, &expirations);
	if (due_ns && !(flags & TFD_TIMER_ABSTIME))
		due_ns += clock_ns(timers[fd].clock);
	timers[fd].due_ns = due_ns;
	return 0;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
