/* Reading the processes feed, where a tick is a row for each owner and then an end mark. */
#pragma once

#include "ring/cursor.h"

struct row;

struct rows {
	struct row **rows;
	size_t count;
	size_t cursor; /* where to look first, and which row to hand out next */
	bool handing_out;
	bool tick_is_whole; /* the last slot read ended a whole tick, but no interval yet */
	bool torn_tick;	    /* the writer lapped us in the middle of this tick */
	bool lapped;
	uint64_t tick;
	struct gpuring_owner owner;
};

/* Takes the tick at `slot` as the baseline. False if it has been overwritten. */
bool rows_begin(struct rows *rows, struct cursor *cursor, uint32_t slot);

const struct gpuring_sample *rows_next(struct rows *rows, struct cursor *cursor);

void rows_free(struct rows *rows);
