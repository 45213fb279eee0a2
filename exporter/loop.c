#include "exporter/loop.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/service.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

int loop_open(struct loop *loop, uint64_t duration_ns)
{
	*loop = (struct loop){ .signal_fd = service_open_signals(),
			       .watchdog_fd = service_open_watchdog(),
			       .end_ns = duration_ns ? boottime_ns() + duration_ns : UINT64_MAX };
	if (loop->signal_fd < 0) {
		log_error("cannot wait for signals: %s", strerror(-loop->signal_fd));
		return loop->signal_fd;
	}
	service_notify_ready();
	return 0;
}

bool loop_wait(const struct loop *loop, int fd, uint64_t until_ns)
{
	struct pollfd inputs[] = { { .fd = loop->signal_fd, .events = POLLIN },
				   { .fd = loop->watchdog_fd, .events = POLLIN },
				   { .fd = fd, .events = POLLIN } };
	uint64_t deadline_ns = MIN(until_ns, loop->end_ns);

	poll(inputs, ARRAY_SIZE(inputs), deadline_ns == UINT64_MAX ? -1 : ms_until(deadline_ns));
	if (inputs[1].revents)
		service_feed_watchdog(loop->watchdog_fd);
	return !inputs[0].revents && boottime_ns() < loop->end_ns;
}

void loop_release_signals(const struct loop *loop)
{
	struct signalfd_siginfo ignored;
	sigset_t none;

	while (read(loop->signal_fd, &ignored, sizeof(ignored)) > 0)
		continue;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, nullptr);
}

void loop_close(struct loop *loop)
{
	file_close(&loop->signal_fd);
	file_close(&loop->watchdog_fd);
}

int loop_drop_capabilities(void)
{
	int error = service_drop_capabilities(0);

	if (error)
		log_error("cannot drop capabilities: %s", strerror(-error));
	return error;
}
