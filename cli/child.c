#include "cli/child.h"

#include "base/log.h"
#include "base/socket.h"
#include "cli/paths.h"
#include "cli/signals.h"
#include "exporter/collector/collector.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* A word through the gate lets it go; the gate closes at the exec, or brings back its errno. */
[[noreturn]] static void run_child(const struct child_options *options, int gate_fd)
{
	int word;

	setenv(COLLECTOR_VARIABLE, options->events_socket, 1);
	if (options->preload)
		paths_preload(options->preload);
	if (options->keep_off_stdout)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (socket_receive(gate_fd, &word, sizeof(word), nullptr) > 0) {
		signals_restore();
		execvp(options->command[0], options->command);
		word = errno;
		socket_send(gate_fd, &word, sizeof(word), nullptr);
	}
	_exit(EXIT_AROUND_COMMAND);
}

int child_prepare(struct child *child, const struct child_options *options)
{
	int gate[2] = { -1, -1 };
	pid_t pid = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, gate) ? -1 : fork();
	int error = errno;

	if (pid == 0) {
		close(gate[0]);
		run_child(options, gate[1]);
	}
	close(gate[1]);
	if (pid < 0) {
		close(gate[0]);
		log_error("cannot start %s: %s", options->command[0], strerror(error));
		return -error;
	}
	*child = (struct child){
		.pid = pid, .name = options->command[0], .held = true, .gate_fd = gate[0]
	};
	return 0;
}

bool child_release(struct child *child)
{
	int error = 0;

	socket_send(child->gate_fd, &error, sizeof(error), nullptr);
	socket_receive(child->gate_fd, &error, sizeof(error), nullptr);
	if (error) {
		log_error("cannot run %s: %s", child->name, strerror(error));
		child->status = error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
		child_close(child);
		return false;
	}
	close(child->gate_fd);
	child->held = false;
	return true;
}

void child_signal(const struct child *child, int signal)
{
	kill(child->pid, signal);
	kill(child->pid, SIGCONT);
}

bool child_has_ended(struct child *child)
{
	int status;

	if (child->pid && waitpid(child->pid, &status, WNOHANG) == child->pid) {
		child->pid = 0;
		child->status = WIFSIGNALED(status) ? EXIT_SIGNAL_BASE + WTERMSIG(status)
						    : WEXITSTATUS(status);
	}
	return !child->pid;
}

void child_close(struct child *child)
{
	if (!child->held)
		return;
	close(child->gate_fd);
	waitpid(child->pid, nullptr, 0);
	child->held = false;
	child->pid = 0;
}
