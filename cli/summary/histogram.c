#include "cli/summary/histogram.h"

#include "base/array.h"

#include <math.h>

#define OCTAVE_BUCKETS (1U << HISTOGRAM_PRECISION_BITS)

const struct histogram_mark histogram_marks[HISTOGRAM_MARK_COUNT] = {
	{ "p50", 50 },
	{ "p90", 90 },
	{ "p99", 99 },
	{ "max", 100 },
};

/* Each doubling of the duration has the same number of buckets, twice as wide. */
static unsigned bucket_of(uint64_t ns)
{
	unsigned shift =
		63 - (unsigned)__builtin_clzll(ns | OCTAVE_BUCKETS) - HISTOGRAM_PRECISION_BITS;

	return shift * OCTAVE_BUCKETS + (unsigned)(ns >> shift);
}

static uint64_t middle_of(unsigned bucket)
{
	unsigned shift = MAX(bucket / OCTAVE_BUCKETS, 1) - 1;

	return ((uint64_t)(bucket - shift * OCTAVE_BUCKETS) << shift) + (UINT64_C(1) << shift) / 2;
}

void histogram_add(struct histogram *histogram, uint64_t ns)
{
	histogram->shortest_ns = histogram->count++ ? MIN(histogram->shortest_ns, ns) : ns;
	histogram->longest_ns = MAX(histogram->longest_ns, ns);
	histogram->total_ns += (double)ns;
	histogram->buckets[bucket_of(ns)]++;
}

double histogram_percentile_ns(const struct histogram *histogram, unsigned percent)
{
	uint64_t rank = (histogram->count * percent + 99) / 100;
	unsigned bucket = bucket_of(histogram->shortest_ns);
	unsigned last = bucket_of(histogram->longest_ns);

	if (!histogram->count)
		return NAN;
	if (rank == histogram->count)
		return (double)histogram->longest_ns;
	for (uint64_t seen = histogram->buckets[bucket]; seen < rank && bucket < last;)
		seen += histogram->buckets[++bucket];
	return (double)MIN(MAX(middle_of(bucket), histogram->shortest_ns), histogram->longest_ns);
}
