/* A reader's place in one ring, and the intervals that it cuts from there. */
#pragma once

#include "ring/projection.h"

/* A private copy of a record. */
struct record {
	uint64_t head[RECORD_HEAD_WORDS];
	uint64_t *columns;
};

struct cursor {
	struct ring ring;
	struct projection projection;
	struct gpuring_sample sample;
	struct record base; /* where the next interval begins */
	struct record next;
	uint32_t unread; /* the first slot not yet passed */
	uint32_t batch_end;
	uint32_t stop; /* while `stopping`, an interval ends at this slot, due or not */
	bool stopping;
	uint64_t period_ns;
	uint64_t deadline_ns;
	uint64_t now_ns; /* when the batch began */
};

/* Once the projection is compiled. */
int cursor_allocate(struct cursor *cursor);
void cursor_free(struct cursor *cursor);

/* Takes `slot` as the baseline, or the newest record if that one is gone. */
void cursor_begin(struct cursor *cursor, uint32_t slot);

/* The next interval of the batch that ends at a deadline, a stop or a gap's edge; or NULL. */
const struct gpuring_sample *cursor_next(struct cursor *cursor);

/* The interval up to the newest record, or NULL if there is no new one. */
const struct gpuring_sample *cursor_newest(struct cursor *cursor);

/* The pieces that the processes feed shares. */

/* Copies a slot into `next`. False if it was overwritten meanwhile. */
bool cursor_copy(struct cursor *cursor, uint32_t slot);

/* The first slot worth reading: `unread`, unless the writer has lapped it. */
uint32_t cursor_first_slot(struct cursor *cursor);

/* Sets the sample's times to those from `base` to `next`, which becomes the base. */
void cursor_close_interval(struct cursor *cursor, bool lapped);

/* Whether an interval has to end at `slot`, which is in `next`. */
bool cursor_is_due(const struct cursor *cursor, uint32_t slot);
