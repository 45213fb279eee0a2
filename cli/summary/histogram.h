/* Percentiles of any number of durations in fixed memory, right to 1 part in 2000. */
#pragma once

#include <stdint.h>

#define HISTOGRAM_PRECISION_BITS 10
#define HISTOGRAM_BUCKETS ((64 - HISTOGRAM_PRECISION_BITS + 1) << HISTOGRAM_PRECISION_BITS)

/* Starts out zeroed. Large, but the pages of durations that never occur stay untouched. */
struct histogram {
	uint64_t count;
	uint64_t shortest_ns;
	uint64_t longest_ns;
	double total_ns;
	uint32_t buckets[HISTOGRAM_BUCKETS];
};

void histogram_add(struct histogram *histogram, uint64_t ns);

/* By nearest rank, so 100 gives the longest. NaN if it is empty. */
double histogram_percentile_ns(const struct histogram *histogram, unsigned percent);

#define HISTOGRAM_MARK_COUNT 4

/* The percentiles that summaries give. */
extern const struct histogram_mark {
	const char *name;
	unsigned percent;
} histogram_marks[HISTOGRAM_MARK_COUNT];
