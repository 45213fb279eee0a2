/* The command that `record` and `stat` run. It gets what the caller would have given it. */
#pragma once

#include <sys/types.h>

/* As env(1) has them. */
#define EXIT_AROUND_COMMAND 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNAL_BASE 128

struct child_options {
	char **command;
	const char *events_socket;
	const char *preload; /* or NULL */
	bool keep_off_stdout;
};

/* Starts out zeroed. */
struct child {
	pid_t pid; /* 0 unless it is waiting or running */
	const char *name;
	bool held;
	int gate_fd;
	int status; /* as a shell reports it, once it has ended */
};

/* Forks a child that waits just short of its exec. Logs why it fails. */
int child_prepare(struct child *child, const struct child_options *options);

/* Lets it go. If it cannot be run, logs why, sets `status` and returns false. */
bool child_release(struct child *child);

/* Also wakes a stopped child, which would not act on the signal. */
void child_signal(const struct child *child, int signal);

/* Never blocks. */
bool child_has_ended(struct child *child);

/* Dismisses a child that was never let go. */
void child_close(struct child *child);
