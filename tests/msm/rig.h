/* The stream's parser with three countables, and a sink that adds up what it publishes. */
#pragma once

#include "base/array.h"
#include "base/clock.h"
#include "drivers/msm/records.h"

#include <stdlib.h>

#define RIG_PERIOD_NS NS_PER_MS
#define RIG_START_NS (100 * NS_PER_S)
#define RIG_OTHER (TALLY_BUSY + 1)
#define RIG_COLUMNS (RIG_OTHER + 1)
#define RIG_FIFO_BYTES 4096

struct rig_record {
	uint64_t ticks;
	uint32_t sequence, unused;
	uint64_t clock, busy, other;
};

struct rig {
	struct source source;
	struct tally tally;
	struct records records;
	uint64_t values[RIG_COLUMNS];
	uint64_t fifo[RIG_FIFO_BYTES / sizeof(uint64_t)];

	uint64_t ts_ns;
	uint64_t measured_count;
	uint64_t unmeasured_ns[GPURING_CAUSE_ERROR + 1];
	uint64_t unknown_ns; /* measured, but without the third countable */
};

static void rig_publish_gap(struct source *source, uint64_t ts_ns, enum gpuring_cause cause)
{
	struct rig *rig = CONTAINER_OF(source, struct rig, source);

	if (ts_ns <= rig->ts_ns)
		abort();
	rig->unmeasured_ns[cause] += ts_ns - rig->ts_ns;
	if (!cause && rig->values[RIG_OTHER] == SOURCE_UNKNOWN)
		rig->unknown_ns += ts_ns - rig->ts_ns;
	rig->measured_count += !cause;
	rig->ts_ns = ts_ns;
}

static void rig_publish(struct source *source, uint64_t ts_ns)
{
	rig_publish_gap(source, ts_ns, GPURING_CAUSE_NONE);
}

static void rig_open(struct rig *rig)
{
	static const struct source_sink sink = { .publish = rig_publish,
						 .publish_gap = rig_publish_gap };

	*rig = (struct rig){ .source.sink = &sink,
			     .tally = { .source = &rig->source,
					.generation = ADRENO_A6XX,
					.column_count = RIG_COLUMNS,
					.published_ns = RIG_START_NS },
			     .ts_ns = RIG_START_NS };
	rig->source.feeds[GPURING_FEED_COUNTERS].values = rig->values;
	for (uint32_t column = TALLY_CLOCK; column < RIG_COLUMNS; column++)
		rig->tally.counters[column].users = 1;
	tally_free_all_slots(&rig->tally);
	tally_plan(&rig->tally);
	records_begin(&rig->records, &rig->tally, RIG_PERIOD_NS, (char *)rig->fifo);
}

/* As one fetch from the kernel. */
static void rig_feed(struct rig *rig, const void *bytes, size_t length,
		     const struct records_news *news)
{
	struct records *records = &rig->records;

	memcpy(records->buffer + records->held_bytes, bytes, length);
	records->held_bytes += length;
	records_publish(records, records_find_break(records), news);
}
