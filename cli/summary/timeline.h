/* A series' recent running totals, from which a few metrics are worked out over one frame. */
#pragma once

#include "cli/summary/series.h"

#define TIMELINE_MAX_METRICS 8
#define TIMELINE_MAX_TOTALS 32

/* Starts out zeroed, and stays so for a series with none of the metrics. */
struct timeline {
	const struct series *series;
	size_t metrics[TIMELINE_MAX_METRICS]; /* positions in the series */
	size_t metric_count;
	size_t totals[TIMELINE_MAX_TOTALS];
	size_t total_count;
	double *rows;
	uint64_t row_count; /* ever added */
};

int timeline_open(struct timeline *timeline, const struct series *series);

/* Call it after each series_add(). */
void timeline_add(struct timeline *timeline);

/*
 * Gives each metric over an interval that the series has passed. They are NaN if it holds a gap,
 * has been forgotten, or is shorter than two samples.
 */
void timeline_measure(const struct timeline *timeline, uint64_t start_ns, uint64_t end_ns,
		      double metrics[TIMELINE_MAX_METRICS]);

void timeline_close(struct timeline *timeline);
