/* The sampler's end of a feed's ring. */
#pragma once

#include "ring/description.h"

struct writer {
	struct ring ring;
	int fd;
	uint32_t first_column;
	uint64_t sequence;   /* of the next record; its low half is the slot */
	uint32_t tick_start; /* the first slot of the latest tick that has ended */
	uint32_t tick_end;   /* the slot after it */
};

/* A feed as its ring describes it. */
struct writer_feed {
	enum gpuring_feed feed;
	struct gpuring_feed_info info;
	const struct gpuring_field *fields;
	uint32_t column_count;
};

/* The ring gets `slot_count` rounded up to a power of two, or as many as fit `budget_bytes`. */
int writer_open(struct writer *writer, const struct writer_feed *feed, uint64_t slot_count,
		size_t budget_bytes);

/* The same for another, empty ring of the feed that `model` writes. */
int writer_open_like(struct writer *writer, const struct writer *model, uint64_t slot_count,
		     size_t budget_bytes);

/* Accepts a zeroed writer, and leaves one that is not open. */
void writer_close(struct writer *writer);

static inline bool writer_is_open(const struct writer *writer)
{
	return writer->ring.header;
}

/* Publishes a record; the writer numbers it. With no owner, it ends a tick. */
void writer_append(struct writer *writer, const uint64_t head[RECORD_HEAD_WORDS],
		   const struct record_owner *owner, const uint64_t *columns);

/* How many ticks like the latest fill half of the ring. */
uint32_t writer_half_ring_ticks(const struct writer *writer);

/* The first slot of the latest tick up to `since_ns`, else of the oldest that is safely kept. */
uint32_t writer_find_tick(const struct writer *writer, uint64_t since_ns, uint64_t *due_ns);
