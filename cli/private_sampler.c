#include "cli/private_sampler.h"

#include "base/clock.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/paths.h"
#include "cli/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define SAMPLER_PROGRAM "gpuring-sampler"
#define START_TIMEOUT_NS (20 * NS_PER_S)
#define DEATH_CHECK_MS 20

struct launch {
	char program[PATH_MAX];
	char state_dir[SCRATCH_PATH_BYTES];
	struct sockaddr_un notify;
	const char *board;
};

static int plan_launch(struct launch *launch, struct scratch *scratch)
{
	int error = paths_find_program(SAMPLER_PROGRAM, launch->program);

	if (!error)
		error = scratch_get_path(scratch, "state", launch->state_dir);
	return error ? error : scratch_get_path(scratch, "ready.sock", launch->notify.sun_path);
}

[[noreturn]] static void run_sampler(const struct private_sampler *sampler,
				     const struct launch *launch, int lifeline_fd, pid_t parent)
{
	/*
	 * Hardware keeps the machine's settings and the default state folder, where any later
	 * sampler can repair a crash. A model has no business with either.
	 */
	const char *const arguments[] = { SAMPLER_PROGRAM,
					  "--socket",
					  sampler->socket,
					  "--exit-with-parent",
					  launch->board ? "--state-dir" : nullptr,
					  launch->state_dir,
					  "--config",
					  "/dev/null",
					  nullptr };

	/* The flag comes too late for a parent that dies during the exec. */
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (getppid() != parent)
		_exit(EXIT_FAILURE);
	setsid();
	signals_restore();
	fcntl(lifeline_fd, F_SETFD, 0);
	dup2(sampler->log_fd, STDOUT_FILENO);
	dup2(sampler->log_fd, STDERR_FILENO);
	unsetenv("WATCHDOG_USEC");
	setenv("NOTIFY_SOCKET", launch->notify.sun_path, 1);
	if (launch->board && extras.export_board(launch->board))
		_exit(EXIT_FAILURE);
	execv(launch->program, (char *const *)arguments);
	log_error("cannot run %s: %s", launch->program, strerror(errno));
	_exit(EXIT_FAILURE);
}

static int await_ready(pid_t pid, int notify_fd)
{
	uint64_t deadline_ns = boottime_ns() + START_TIMEOUT_NS;
	struct pollfd notice = { .fd = notify_fd, .events = POLLIN };

	while (poll(&notice, 1, DEATH_CHECK_MS) <= 0) {
		siginfo_t death = {};

		if (waitid(P_PID, (id_t)pid, &death, WEXITED | WNOHANG | WNOWAIT) || death.si_pid)
			return -ESRCH;
		if (boottime_ns() > deadline_ns)
			return -ETIMEDOUT;
	}
	return 0;
}

static int spawn(struct private_sampler *sampler, const struct launch *launch, int lifeline_fd,
		 int notify_fd)
{
	pid_t parent = getpid();

	if (bind(notify_fd, (const struct sockaddr *)&launch->notify, sizeof(launch->notify)))
		return -errno;
	sampler->log_fd = memfd_create("sampler log", MFD_CLOEXEC);
	if (sampler->log_fd < 0)
		return -errno;

	pid_t pid = fork();
	if (pid == 0)
		run_sampler(sampler, launch, lifeline_fd, parent);
	if (pid < 0) {
		int error = -errno;

		close(sampler->log_fd);
		return error;
	}
	sampler->pid = pid;
	return await_ready(pid, notify_fd);
}

int private_sampler_start(struct private_sampler *sampler, struct scratch *scratch,
			  const char *board)
{
	struct launch launch = { .notify.sun_family = AF_UNIX, .board = board };
	int error = plan_launch(&launch, scratch);

	if (error || (error = scratch_get_path(scratch, "sampler.sock", sampler->socket)))
		return error;

	int notify_fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	error = notify_fd < 0 ? -errno : spawn(sampler, &launch, scratch->lifeline_fd, notify_fd);
	close(notify_fd);
	if (error) {
		private_sampler_stop(sampler);
		log_error("cannot start %s: %s", launch.program,
			  error == -ESRCH ? "it ended at once" : strerror(-error));
		return error;
	}
	sampler->simulated = board;
	return 0;
}

static void relay_log(int log_fd)
{
	char text[4096];
	ssize_t length;

	lseek(log_fd, 0, SEEK_SET);
	while ((length = read(log_fd, text, sizeof(text))) > 0)
		fwrite(text, 1, (size_t)length, stderr);
}

bool private_sampler_stop(struct private_sampler *sampler)
{
	int status = 0;

	if (!sampler->pid)
		return true;
	kill(sampler->pid, SIGTERM);
	kill(sampler->pid, SIGCONT); /* a stopped one would never end */
	waitpid(sampler->pid, &status, 0);
	/* On a model, its routine notices (such as the kernel's taint) would not be true. */
	if (status || !sampler->simulated)
		relay_log(sampler->log_fd);
	if (WIFSIGNALED(status))
		log_error(SAMPLER_PROGRAM " died: %s", strsignal(WTERMSIG(status)));
	close(sampler->log_fd);
	sampler->pid = 0;
	return status == 0;
}
