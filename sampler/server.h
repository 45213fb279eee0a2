/* The main thread's loop. It sleeps until a client, a signal or the service manager wants it. */
#pragma once

#include "sampler/inventory.h"

#define SERVER_MAX_CLIENTS 512

/* Any but the listener may be negative, for none. */
struct server_fds {
	int listener;
	int signals;
	int parent; /* a pidfd */
	int keeper;
	int watchdog;
	int limit; /* no descriptor can have this number or a higher one */
};

/* Returns 0 when asked to stop, with every client gone. */
int server_run(const struct server_fds *fds, struct inventory *inventory);
