/* One feed of one GPU on its way into one live trace. Nothing here waits for the sampler. */
#pragma once

#include "base/clock.h"
#include "exporter/traced/chunks.h"

#define TAP_MAX_PERIOD_NS (3600 * NS_PER_S)

struct tap {
	struct stream stream;
	struct perfetto_writer *writer;
	const struct chunk_writer *chunks;
	struct tap *next;
	bool ready;	      /* its descriptor is readable, or samples are left over */
	bool awaiting;	      /* the sampler has yet to answer a start or a sync */
	bool begun;	      /* in the writer */
	bool attached;	      /* the sampler has given a baseline */
	bool late;	      /* the trace did not wait for its baseline */
	int refusal;	      /* of its start, as from gpuring_reader_wait() */
	uint64_t synced_ns;   /* when tap_sync() was last called */
	uint64_t position_ns; /* how far the trace has got */
};

/* Starts the stream's reader. Whenever that is readable, `epoll_fd` gives a pointer to `ready`. */
int tap_start(struct tap *tap, uint64_t period_ns, int epoll_fd);

/* Asks for a sample now. */
void tap_sync(struct tap *tap);

/* Writes the samples that are ready, but leaves them in their ring while the backlog is longer. */
void tap_pump(struct tap *tap, size_t max_backlog_bytes);

/* Marks the time since the last sample as a gap, if the sampler left it unanswered. */
void tap_mark_silence(struct tap *tap);
