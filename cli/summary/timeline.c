#include "cli/summary/timeline.h"

#include "base/array.h"
#include "catalog/formula.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#define KEPT_ROWS 16384

/* A row's times count from the start of the series, which keeps them exact as doubles. */
enum {
	ROW_TIME,
	ROW_UNMEASURED,
	ROW_TOTALS,
};

/* What says most about a slow frame, on Mali, on Adreno and on any GPU. */
static const char *const wanted_metrics[] = {
	"gpu_busy",    "gpu_clock",	 "frag_queue_util", "nonfrag_queue_util",
	"alu_util",    "texture_util",	 "ext_read_bw",	    "ext_write_bw",
	"shader_busy", "fragment_share", "alu_active",	    "tex_busy",
	"tex_read_bw", "engine_busy",	 "clock_mean",	    "throttled",
};

/* Compiling a formula is what finds its names. */
static int keep_input(void *context, const char *name)
{
	struct timeline *timeline = context;
	const struct series_field *field = series_find(timeline->series, name);

	if (!field || field->kind != GPURING_KIND_TOTAL)
		return 0;

	size_t position = (size_t)(field - timeline->series->fields);
	for (size_t i = 0; i < timeline->total_count; i++)
		if (timeline->totals[i] == position)
			return 0;
	if (timeline->total_count == TIMELINE_MAX_TOTALS)
		return -E2BIG;
	timeline->totals[timeline->total_count++] = position;
	return 0;
}

int timeline_open(struct timeline *timeline, const struct series *series)
{
	timeline->series = series;
	for (size_t i = 0; i < ARRAY_SIZE(wanted_metrics); i++) {
		const struct series_field *field = series_find(series, wanted_metrics[i]);
		struct formula *formula = nullptr;

		if (field && field->formula && timeline->metric_count < TIMELINE_MAX_METRICS &&
		    !formula_compile(field->formula_text, field->unit, keep_input, timeline,
				     &formula))
			timeline->metrics[timeline->metric_count++] =
				(size_t)(field - series->fields);
		free(formula);
	}
	if (!timeline->metric_count)
		return 0;
	/* The first row, all zeros, is the baseline. */
	timeline->rows = calloc(KEPT_ROWS, (ROW_TOTALS + timeline->total_count) * sizeof(double));
	timeline->row_count = 1;
	return timeline->rows ? 0 : -ENOMEM;
}

static double *get_row(const struct timeline *timeline, uint64_t number)
{
	return timeline->rows + number % KEPT_ROWS * (ROW_TOTALS + timeline->total_count);
}

void timeline_add(struct timeline *timeline)
{
	if (!timeline->rows)
		return;

	const struct series *series = timeline->series;
	double *row = get_row(timeline, timeline->row_count++);

	row[ROW_TIME] = (double)(series->last_ns - series->first_ns);
	row[ROW_UNMEASURED] = row[ROW_TIME] - (double)series->measured_ns;
	for (size_t i = 0; i < timeline->total_count; i++)
		row[ROW_TOTALS + i] = series->fields[timeline->totals[i]].sum;
}

/* The running totals at a moment inside a sample that lasts at most `longest_ns`. */
static bool interpolate(const struct timeline *timeline, double time_ns, double longest_ns,
			double *row)
{
	uint64_t low = timeline->row_count - MIN(timeline->row_count, KEPT_ROWS);
	uint64_t high = timeline->row_count - 1;

	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;

		*(get_row(timeline, middle)[ROW_TIME] < time_ns ? &low : &high) = middle;
	}

	const double *before = get_row(timeline, low);
	const double *after = get_row(timeline, high);
	double span_ns = after[ROW_TIME] - before[ROW_TIME];
	double share = (time_ns - before[ROW_TIME]) / span_ns;

	for (size_t i = 0; i < ROW_TOTALS + timeline->total_count; i++)
		row[i] = before[i] + share * (after[i] - before[i]);
	return share >= 0 && share <= 1 && span_ns <= longest_ns;
}

void timeline_measure(const struct timeline *timeline, uint64_t start_ns, uint64_t end_ns,
		      double metrics[TIMELINE_MAX_METRICS])
{
	const struct series *series = timeline->series;
	double *values = series_get_values(series);
	double start[ROW_TOTALS + TIMELINE_MAX_TOTALS] = {};
	double end[ROW_TOTALS + TIMELINE_MAX_TOTALS] = {};
	double duration_ns = (double)(end_ns - start_ns);
	bool known =
		start_ns >= series->first_ns &&
		interpolate(timeline, (double)(start_ns - series->first_ns), duration_ns / 2,
			    start) &&
		interpolate(timeline, (double)(end_ns - series->first_ns), duration_ns / 2, end) &&
		start[ROW_UNMEASURED] == end[ROW_UNMEASURED];

	for (size_t i = 0; i < series->field_count; i++)
		values[i] = NAN;
	for (size_t i = 0; i < timeline->total_count; i++)
		if (series->fields[timeline->totals[i]].known_ns == (double)series->measured_ns)
			values[timeline->totals[i]] = end[ROW_TOTALS + i] - start[ROW_TOTALS + i];
	series_derive(series, duration_ns);
	for (size_t i = 0; i < timeline->metric_count; i++)
		metrics[i] = known ? values[timeline->metrics[i]] : NAN;
}

void timeline_close(struct timeline *timeline)
{
	free(timeline->rows);
}
