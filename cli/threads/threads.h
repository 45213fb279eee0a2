/* Each time that a thread spends on a CPU, with its CPU counters, through perf_event_open. */
#pragma once

#include "exporter/event.h"

#include <sys/types.h>

enum threads_scope {
	THREADS_COMMAND, /* a child that waits to exec: from its exec on, with all it starts */
	THREADS_PROCESS, /* every thread of a running process, with all they start */
	THREADS_THREAD,	 /* one running thread */
};

/*
 * Yields EVENT_THREAD (name "on CPU"; `track` is the thread's name) and EVENT_LOSS. Logs why it
 * fails, with the remedy, and which counters this CPU lacks.
 */
int threads_open(enum threads_scope scope, pid_t id, struct event_source **source);

struct threads_support {
	int error;	  /* 0 if threads_open() can work for the caller's own processes */
	bool complete;	  /* with every counter */
	char detail[256]; /* which counters there are or are not, or the refusal */
	char remedy[256]; /* "" if there is none */
};

/* Puts into words why perf_event_open() failed with `error`. */
void threads_explain(struct threads_support *support, int error);

/* Tries the counters on the calling thread. Logs nothing. */
void threads_check(struct threads_support *support);
