/* Reads the ring of one thread of an application, whatever it holds. */
#pragma once

#include "exporter/event.h"
#include "ring/ring.h"
#include "trace/wire.h"

struct thread_ring {
	struct ring ring;
	int32_t pid;
	int32_t tid;
	char process[WIRE_PROCESS_BYTES];
	uint32_t cursor;
	uint32_t next_sequence;
	bool ended;
};

enum loss_cause {
	LOSS_OVERRUN,	/* overwritten before they were read */
	LOSS_RATE,	/* beyond the application's allowance */
	LOSS_MALFORMED, /* slots or messages that make no sense */
	LOSS_TIME,	/* stamped outside the recording */
	LOSS_THREADS,	/* rings beyond the limit */
	LOSS_CAUSE_COUNT
};

/* One pass over one application's rings. */
struct reading {
	event_handler *handle;
	void *context;
	uint64_t earliest_ns;
	uint64_t latest_ns;
	int64_t allowance; /* in slots */
	uint64_t lost[LOSS_CAUSE_COUNT];
};

/* -EPROTO unless `fd` is a sealed ring of the one geometry. */
int thread_ring_open(struct thread_ring *ring, int fd, int32_t pid);

/* Hands over what is there, as far as the allowance goes, and counts the rest as lost. */
void thread_ring_read(struct thread_ring *ring, struct reading *reading);

/* Passes over all that is there, and returns how many records that was. */
uint32_t thread_ring_skip(struct thread_ring *ring);
