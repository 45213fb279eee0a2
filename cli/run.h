/* One measurement by `record` or `stat`: a session, its event sources, and perhaps a command. */
#pragma once

#include "cli/child.h"
#include "cli/run_options.h"

#define RUN_NO_FRAMES                                                                              \
	"no frames were seen: --frames times eglSwapBuffers in dynamically linked programs"

/* Starts out zeroed. */
struct run {
	const struct run_options *options;
	struct connection connection;
	struct session *session;
	struct child child;
	unsigned stop_requests;
	int last_stop_signal;
	bool began; /* the command, if any, was started */
	bool ran_out_of_time;
	/* Optional: called a few times a second. */
	void (*show_progress)(struct run *run, uint64_t elapsed_ns);
};

/* Makes everything ready, short of starting the command. Returns an exit status. */
int run_open(struct run *run, const struct run_options *options);

/*
 * Starts the command; false if it cannot be run, which is logged. Make sure of the output first,
 * but empty an earlier file only afterwards: a mistake in either must cost nothing.
 */
bool run_start(struct run *run);

/* Feeds the output until the end. Returns the output's failure. */
int run_measure(struct run *run, struct output *output);

/* Call it whatever came before, after closing the output. Turns `status` into the final one. */
int run_close(struct run *run, int status);
