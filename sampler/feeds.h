/* The rings that one source fills, and the account of its unmeasured time. */
#pragma once

#include "drivers/source.h"
#include "ring/writer.h"
#include "sampler/schedule.h"

#define HISTORY_PERIOD_NS UINT64_C(1'000'000'000)

/* Only `live` is always open. */
struct feed {
	struct writer live;
	struct writer deep;    /* the same records for longer, while a reader needs that */
	struct writer history; /* the same totals once a second */
	bool flowing;	       /* it has had every record since its baseline */
	uint64_t head[RECORD_HEAD_WORDS];
};

struct feeds {
	struct source source;
	struct schedule schedule;
	struct feed feeds[GPURING_FEED_COUNT];
	bool for_history; /* the records being published go to the history as well */
};

/* Opens the source, whose ops, host and gpu are set, and makes the rings of its feeds. */
int feeds_open(struct feeds *feeds, uint64_t history_ns);
void feeds_close(struct feeds *feeds);

/* A ring with no fields, whose note tells clients why. */
int feed_open_absent(struct writer *writer, enum gpuring_feed feed, const char *note);

void feeds_set_wanted(struct feeds *feeds, enum gpuring_feed feed, bool wanted);

/* Opens the deep ring, unless it is open. */
int feed_deepen(struct feed *feed);
