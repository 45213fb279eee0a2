#include "base/closer.h"

#include "base/clock.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#ifndef sigev_notify_thread_id /* Linux's name for it, which glibc lacks */
#define sigev_notify_thread_id _sigev_un._tid
#endif

#define INTERRUPT_SIGNAL SIGURG /* ignored by default, so a handler changes nothing else */
#define INTERRUPT_NS NS_PER_MS
#define BUSY_THREADS 64
#define STACK_BYTES ((size_t)256 * 1024)

static atomic_uint thread_count;

static void do_nothing(int)
{
}

void closer_close_now(int fd)
{
	struct sigaction action = { .sa_handler = do_nothing, .sa_flags = SA_RESTART };
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
				  .sigev_signo = INTERRUPT_SIGNAL,
				  .sigev_notify_thread_id = gettid() };
	struct timespec period = timespec_from_ns(INTERRUPT_NS);
	sigset_t interrupt;
	timer_t timer;

	sigaction(INTERRUPT_SIGNAL, &action, nullptr);
	sigemptyset(&interrupt);
	sigaddset(&interrupt, INTERRUPT_SIGNAL);
	pthread_sigmask(SIG_UNBLOCK, &interrupt, nullptr);
	if (timer_create(CLOCK_MONOTONIC, &event, &timer)) {
		close(fd);
		return;
	}
	timer_settime(timer, 0, &(struct itimerspec){ period, period }, nullptr);
	close(fd);
	timer_delete(timer);
}

static void *close_and_end(void *fd)
{
	closer_close_now((int)(intptr_t)fd);
	thread_count--;
	return nullptr;
}

void closer_close(int fd)
{
	void *argument = (void *)(intptr_t)fd; /* NOLINT(performance-no-int-to-ptr) */
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	thread_count++;
	if (pthread_create(&thread, &attributes, close_and_end, argument))
		close_and_end(argument);
	pthread_attr_destroy(&attributes);
}

bool closer_is_busy(void)
{
	return thread_count >= BUSY_THREADS;
}
