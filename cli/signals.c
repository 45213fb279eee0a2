#include "cli/signals.h"

#include "base/array.h"
#include "base/log.h"
#include "base/service.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* A failed write is an error to report, and a child must stay to be waited for. */
static struct {
	int signal;
	void (*ours)(int);
	void (*callers)(int);
} dispositions[] = {
	{ .signal = SIGPIPE, .ours = SIG_IGN },
	{ .signal = SIGXFSZ, .ours = SIG_IGN },
	{ .signal = SIGCHLD, .ours = SIG_DFL },
};

static sigset_t callers_mask;
static sigset_t watched;

int signals_open(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(dispositions); i++)
		dispositions[i].callers = signal(dispositions[i].signal, dispositions[i].ours);
	watched = service_stop_signals();
	sigaddset(&watched, SIGCHLD);
	sigprocmask(SIG_BLOCK, &watched, &callers_mask);

	int fd = signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
	if (fd < 0) {
		fd = -errno;
		log_error("cannot watch for signals: %s", strerror(-fd));
	}
	return fd;
}

struct stop_request signals_read(int fd)
{
	struct stop_request request = {};
	struct signalfd_siginfo info;

	while (read(fd, &info, sizeof(info)) == sizeof(info))
		if (info.ssi_signo != SIGCHLD)
			request = (struct stop_request){ (int)info.ssi_signo,
							 info.ssi_signo == SIGINT &&
								 info.ssi_code == SI_KERNEL };
	return request;
}

void signals_unblock(void)
{
	sigprocmask(SIG_SETMASK, &callers_mask, nullptr);
}

void signals_block(void)
{
	sigprocmask(SIG_BLOCK, &watched, nullptr);
}

void signals_restore(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(dispositions); i++)
		signal(dispositions[i].signal, dispositions[i].callers);
	signals_unblock();
}
