/* The part of a summary that is about programs: frames, tracepoints and threads. */
#include "cli/summary/print.h"

#include "base/array.h"
#include "cli/quantity.h"
#include "cli/style.h"

#include <math.h>

#define SHOWN_PRESENTERS 3
#define SHOWN_SLICES 15
#define SHOWN_THREADS 20
#define LABEL "  %-21s"
#define CELL " %10s"

void summary_print_rest(FILE *out, size_t count, size_t shown)
{
	if (count > shown)
		style_print(out, STYLE_DIM, "  and %zu more; --json has them all\n", count - shown);
}

/* Leaves out a row in which nothing is known, and says whether it printed one. */
static bool print_row(FILE *out, const char *label, const double *cells, size_t count,
		      const char *unit)
{
	bool known = false;

	for (size_t i = 0; i < count; i++)
		known |= !isnan(cells[i]);
	if (!known)
		return false;
	style_print(out, STYLE_PLAIN, LABEL, label);
	for (size_t i = 0; i < count; i++)
		style_print(out, STYLE_PLAIN, CELL,
			    unit ? quantity_scaled(cells[i], unit).text
				 : quantity_exact(cells[i], "").text);
	fputc('\n', out);
	return true;
}

static void print_percentiles(FILE *out, const char *label, const struct histogram *histogram)
{
	double cells[HISTOGRAM_MARK_COUNT];

	for (size_t i = 0; i < HISTOGRAM_MARK_COUNT; i++)
		cells[i] = histogram_percentile_ns(histogram, histogram_marks[i].percent);
	print_row(out, label, cells, HISTOGRAM_MARK_COUNT, "ns");
}

static bool print_frame_metrics(FILE *out, const struct summary *summary,
				const struct presenter *presenter, size_t position)
{
	const struct timeline *timeline = &summary->frames.timelines[position];
	bool printed = false;

	for (size_t i = 0; i < timeline->metric_count; i++) {
		const struct series_field *field = &timeline->series->fields[timeline->metrics[i]];
		double cells[FRAMES_WORST_COUNT];
		char label[2 * SERIES_NAME_BYTES];

		for (size_t j = 0; j < presenter->worst_count; j++)
			cells[j] = presenter->worst[j].metrics[position][i];
		snprintf(label, sizeof(label), summary->gpu_count > 1 ? "%s (%u)" : "%s",
			 field->name, summary->frames.timeline_gpus[position]);
		printed |= print_row(out, label, cells, presenter->worst_count, field->unit);
	}
	return printed;
}

static void print_worst(FILE *out, const struct summary *summary, const struct presenter *presenter)
{
	static const char *const labels[] = { "frame number", "began at", "frame time", "CPU time",
					      "GPU time" };
	double rows[ARRAY_SIZE(labels)][FRAMES_WORST_COUNT];
	bool printed = false;

	for (size_t i = 0; i < presenter->worst_count; i++) {
		const struct worst_frame *frame = &presenter->worst[i];

		rows[0][i] = frame->number;
		rows[1][i] = (double)(frame->end_ns - frame->dur_ns) - (double)summary->first_ns;
		rows[2][i] = (double)frame->dur_ns;
		rows[3][i] = frame->cpu_ns;
		rows[4][i] = frame->gpu_ns;
	}
	style_heading(out, "Worst frames");
	for (size_t row = 0; row < ARRAY_SIZE(labels); row++)
		print_row(out, labels[row], rows[row], presenter->worst_count,
			  row ? "ns" : nullptr);
	if (!summary->frames.timeline_count)
		return;
	style_print(out, STYLE_DIM, "  device-wide, over each frame:\n");
	for (size_t i = 0; i < summary->frames.timeline_count; i++)
		printed |= print_frame_metrics(out, summary, presenter, i);
	if (!printed)
		style_print(out, STYLE_DIM,
			    "  unknown: it takes counters at a --period of half a frame or less\n");
}

static void print_presenter(FILE *out, const struct summary *summary,
			    const struct presenter *presenter)
{
	style_heading(out, "Frames of %s (pid %d): %s at %s a second", presenter->process,
		      presenter->pid, quantity_exact((double)presenter->interval.count, "").text,
		      quantity_scaled(presenter_get_rate(presenter), "").text);
	fprintf(out, LABEL, "");
	for (size_t i = 0; i < HISTOGRAM_MARK_COUNT; i++)
		style_print(out, STYLE_DIM, CELL, histogram_marks[i].name);
	fputc('\n', out);
	print_percentiles(out, "frame time", &presenter->interval);
	print_percentiles(out, "CPU time", &presenter->cpu);
	print_percentiles(out, "GPU time", &presenter->gpu);
	print_worst(out, summary, presenter);
}

static void print_slices(FILE *out, const struct roster *slices)
{
	static const char format[] = "%9s %10s %10s %10s %10s  %s\n";

	style_heading(out, "Tracepoints");
	style_print(out, STYLE_DIM, format, "pid", "count", "total", "mean", "longest", "name");
	for (size_t i = 0; i < MIN(slices->count, SHOWN_SLICES); i++) {
		const struct roster_entry *entry = slices->entries[i];
		const double *sums = entry->sums;
		char pid[16];

		snprintf(pid, sizeof(pid), "%d", entry->pid);
		style_print(out, STYLE_PLAIN, format, pid,
			    quantity_exact(sums[SLICE_COUNT], "").text,
			    quantity_scaled(sums[SLICE_TOTAL_NS], "ns").text,
			    quantity_scaled(sums[SLICE_TOTAL_NS] / sums[SLICE_COUNT], "ns").text,
			    quantity_scaled(sums[SLICE_LONGEST_NS], "ns").text, entry->name);
	}
	summary_print_rest(out, slices->count, SHOWN_SLICES);
}

static void print_threads(FILE *out, const struct roster *threads)
{
	static const char format[] = "%9s %9s %8s %8s %5s %8s %8s  %s\n";

	style_heading(out, "Threads");
	style_print(out, STYLE_DIM, format, "tid", "run time", "cycles", "instr.", "IPC", "stalls",
		    "misses", "name");
	for (size_t i = 0; i < MIN(threads->count, SHOWN_THREADS); i++) {
		const struct roster_entry *entry = threads->entries[i];
		const double *sums = entry->sums;
		char tid[16];

		snprintf(tid, sizeof(tid), "%d", entry->tid);
		style_print(out, STYLE_PLAIN, format, tid,
			    quantity_scaled(sums[THREAD_RUN_NS], "ns").text,
			    quantity_scaled(sums[THREAD_CYCLES], "count").text,
			    quantity_scaled(sums[THREAD_INSTRUCTIONS], "count").text,
			    quantity_scaled(sums[THREAD_IPC], "").text,
			    quantity_scaled(sums[THREAD_BACKEND_STALLS], "count").text,
			    quantity_scaled(sums[THREAD_CACHE_MISSES], "count").text, entry->name);
	}
	summary_print_rest(out, threads->count, SHOWN_THREADS);
}

void summary_print_application(FILE *out, const struct summary *summary)
{
	for (size_t i = 0; i < MIN(summary->frames.presenter_count, SHOWN_PRESENTERS); i++)
		print_presenter(out, summary, summary->frames.presenters[i]);
	summary_print_rest(out, summary->frames.presenter_count, SHOWN_PRESENTERS);
	if (summary->slices.count)
		print_slices(out, &summary->slices);
	if (summary->threads.count)
		print_threads(out, &summary->threads);
	if (summary->losses.count)
		style_heading(out, "Lost events, which the figures above lack");
	for (size_t i = 0; i < summary->losses.count; i++)
		style_print(out, STYLE_WARNING, "%9s  %s\n",
			    quantity_exact(summary->losses.entries[i]->rank, "").text,
			    summary->losses.entries[i]->name);
}
