/* One connected process: its socket, its rings and its allowance. */
#pragma once

#include "exporter/collector/thread_ring.h"

#include <sys/socket.h>

#define APPLICATION_MAX_RINGS 64
#define APPLICATION_BURST_SLOTS (4 * WIRE_SLOT_COUNT)

struct application {
	int fd;
	struct ucred peer;
	struct thread_ring rings[APPLICATION_MAX_RINGS];
	size_t ring_count;
	size_t ring_limit; /* what the others leave it */
	int64_t allowance; /* slots that it may still have read; messages cost some too */
	bool readable; /* its socket may hold messages, and is not watched until they are read */
	bool told;     /* it knows whether to trace */
	bool gone;
};

/* Takes in its messages and reads its rings; with no handler, passes over what they hold. */
void application_drain(struct application *application, struct reading reading);

/* Never blocks. If the socket is full, `told` stays false. */
void application_tell(struct application *application, bool tracing);

void application_close(struct application *application);
