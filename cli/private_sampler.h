/* A sampler of gpuring's own, for a machine with no service and for a simulated board. */
#pragma once

#include "cli/scratch.h"

/* Starts out zeroed. */
struct private_sampler {
	pid_t pid;
	int log_fd; /* its messages, held back from a screen that is in use */
	bool simulated;
	char socket[SCRATCH_PATH_BYTES];
};

/* Returns once it listens. `board` is a board's folder, or NULL for hardware. Logs why it fails. */
int private_sampler_start(struct private_sampler *sampler, struct scratch *scratch,
			  const char *board);

/* Waits until it has put everything back, and passes on what it had to say. False if it failed. */
bool private_sampler_stop(struct private_sampler *sampler);
