/* A private folder for sockets and a simulated board. It goes even if gpuring is killed. */
#pragma once

#include <sys/types.h>

#define SCRATCH_PATH_BYTES 108 /* as long as a socket's address can be */

/* Starts out zeroed. */
struct scratch {
	char folder[SCRATCH_PATH_BYTES];
	pid_t janitor;
	int lifeline_fd; /* the janitor sweeps once every copy of this is closed */
};

/* Gives the path of `name` in the folder, which is made at first need. Logs why it fails. */
int scratch_get_path(struct scratch *scratch, const char *name, char path[SCRATCH_PATH_BYTES]);

/* Waits until the folder is gone. */
void scratch_close(struct scratch *scratch);
