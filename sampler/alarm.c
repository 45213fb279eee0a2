#include "sampler/alarm.h"

#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define LONG_AGO_NS 1
#define SHORTEST_SLICE_NS (100 * NS_PER_US)

/* The kernel's struct sched_attr, which few C libraries declare. */
struct scheduling {
	uint32_t bytes, policy;
	uint64_t flags;
	int32_t nice;
	uint32_t priority;
	uint64_t slice_ns, deadline_ns, period_ns;
};

void alarm_ask_for_short_turns(void)
{
	struct scheduling scheduling;

	if (syscall(SYS_sched_getattr, 0, &scheduling, sizeof(scheduling), 0) ||
	    scheduling.policy != SCHED_OTHER)
		return;
	scheduling.slice_ns = SHORTEST_SLICE_NS;
	syscall(SYS_sched_setattr, 0, &scheduling, 0);
}

int alarm_open(struct alarm *alarm)
{
	*alarm = (struct alarm){ .lock = PTHREAD_MUTEX_INITIALIZER };
	for (size_t i = 0; i < 2; i++)
		alarm->fds[i] = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (alarm->fds[0] >= 0 && alarm->fds[1] >= 0)
		return 0;

	int error = -errno;
	alarm_close(alarm);
	return error;
}

void alarm_close(struct alarm *alarm)
{
	file_close(&alarm->fds[0]);
	file_close(&alarm->fds[1]);
}

static void set_timer(int fd, uint64_t expiry_ns, uint64_t interval_ns)
{
	struct itimerspec times = { .it_value =
					    timespec_from_ns(expiry_ns == NEVER ? 0 : expiry_ns),
				    .it_interval = timespec_from_ns(interval_ns) };

	timerfd_settime(fd, TFD_TIMER_ABSTIME, &times, nullptr);
}

void alarm_ring(struct alarm *alarm)
{
	pthread_mutex_lock(&alarm->lock);
	if (!atomic_exchange(&alarm->rung, true)) {
		set_timer(alarm->fds[0], LONG_AGO_NS, 0);
		set_timer(alarm->fds[1], LONG_AGO_NS, 0);
	}
	pthread_mutex_unlock(&alarm->lock);
}

/* With a step of 0, for one deadline only. */
static void arm(struct alarm *alarm, uint64_t deadline_ns, uint64_t step_ns)
{
	uint64_t second_ns = step_ns ? deadline_ns + step_ns : NEVER;

	pthread_mutex_lock(&alarm->lock);
	if (!atomic_load(&alarm->rung)) {
		set_timer(alarm->fds[0], deadline_ns ? deadline_ns : LONG_AGO_NS, 2 * step_ns);
		if (alarm->expiry_ns[1] != second_ns)
			set_timer(alarm->fds[1], second_ns, 2 * step_ns);
		alarm->expiry_ns[0] = deadline_ns;
		alarm->expiry_ns[1] = second_ns;
		alarm->interval_ns = 2 * step_ns;
	}
	pthread_mutex_unlock(&alarm->lock);
}

/* The step to expect from now on, or 0. A pace that was steady survives a missed tick. */
static uint64_t predict_step(const struct alarm *alarm, uint64_t step_ns)
{
	bool was_steady = alarm->step_ns && alarm->interval_ns == 2 * alarm->step_ns;

	return step_ns == alarm->step_ns || (was_steady && step_ns % alarm->step_ns == 0)
		       ? alarm->step_ns
		       : 0;
}

void alarm_sleep(struct alarm *alarm, uint64_t deadline_ns)
{
	uint64_t step_ns = deadline_ns - alarm->deadline_ns;
	size_t turn = deadline_ns == alarm->expiry_ns[1];
	uint64_t expirations = 0;

	if (!alarm->interval_ns || alarm->expiry_ns[turn] != deadline_ns) {
		arm(alarm, deadline_ns, predict_step(alarm, step_ns));
		turn = 0;
	}
	alarm->deadline_ns = deadline_ns;
	alarm->step_ns = step_ns;

	/* Reading is what queues a periodic timer's next expiry. */
	if (read(alarm->fds[turn], &expirations, sizeof(expirations)) > 0)
		alarm->expiry_ns[turn] += expirations * alarm->interval_ns;
	if (atomic_load(&alarm->rung)) {
		pthread_mutex_lock(&alarm->lock);
		atomic_store(&alarm->rung, false);
		pthread_mutex_unlock(&alarm->lock);
		alarm->interval_ns = alarm->step_ns = alarm->expiry_ns[1] = 0;
	}
}
