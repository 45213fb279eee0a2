/* A client's connection to the sampler, which it keeps trying to restore. Nothing here blocks. */
#pragma once

#include "base/socket.h"
#include "ring/protocol.h"

#include <sys/types.h>

/* Connects and sends a request. Returns the socket. */
int request_connect(const char *path, const struct request *request);

/* Skips wake-ups and takes the next reply. -EAGAIN if none waits, -ENOTCONN after a hang-up. */
int reply_receive(int socket, struct reply *reply, struct socket_fds *fds);

struct link {
	int poll_fd; /* watches the next two, so that the caller's descriptor never changes */
	int socket;  /* -1 while the sampler is away */
	pid_t owner; /* the process that connected it */
	int retry_timer;
	uint64_t retry_ns;
};

int link_open(struct link *link);
void link_close(struct link *link);

/* On failure the link is left as by link_drop(). */
int link_connect(struct link *link, const char *path, const struct request *request);

/* Hangs up, and sets the timer for the next try. */
void link_drop(struct link *link);

/* After a successful attach: the next break is retried quickly. */
void link_reset_retries(struct link *link);

/* Whether the timer has run out since link_drop(). */
bool link_retry_is_due(const struct link *link);
