#include "cli/summary/print.h"

#include "cli/identity.h"
#include "cli/summary/verdict.h"
#include "exporter/selection.h"

/* The keys of a roster's first sums, ending in NULL. */
static const char *const process_keys[] = { "engine_busy", "memory_peak", nullptr };
static const char *const slice_keys[] = { "total_ns", "count", "longest_ns", nullptr };
static const char *const thread_keys[] = { "run_ns",	   "runs",	     "cycles",
					   "instructions", "backend_stalls", "cache_misses",
					   "ipc",	   nullptr };

static void write_roster(struct document *document, const char *key, const struct roster *roster,
			 const char *const *sum_keys)
{
	document_open(document, key, '[');
	for (size_t i = 0; i < roster->count; i++) {
		const struct roster_entry *entry = roster->entries[i];

		document_open(document, nullptr, '{');
		document_number(document, "pid", entry->pid);
		if (entry->tid)
			document_number(document, "tid", entry->tid);
		document_text(document, "name", entry->name);
		for (size_t j = 0; sum_keys[j]; j++)
			document_number(document, sum_keys[j], entry->sums[j]);
		document_close(document, '}');
	}
	document_close(document, ']');
}

static void write_values(struct document *document, const struct series *all, size_t count)
{
	document_open(document, "values", '{');
	for (const struct series *series = all; series < all + count; series++)
		for (size_t i = 0; i < series->field_count; i++) {
			const struct series_field *field = &series->fields[i];

			if (field->state)
				document_text(document, field->name, field->state);
			else
				document_number(document, field->name, field->value);
		}
	document_close(document, '}');
}

static void write_feeds(struct document *document, const struct summary_gpu *gpu)
{
	document_open(document, "feeds", '{');
	for (enum gpuring_feed feed = 0; feed < GPURING_FEED_PROCESSES; feed++) {
		const struct series *series = &gpu->feeds[feed];

		if (!series->last_ns)
			continue;
		document_open(document, selection_feed_name(feed), '{');
		document_number(document, "samples", (double)series->samples);
		document_number(document, "measured_ns", (double)series->measured_ns);
		document_number(document, "unmeasured_ns",
				(double)series_get_unmeasured_ns(series));
		document_text(document, "causes", series->causes);
		document_number(document, "missed_ticks", (double)series->missed_ticks);
		document_close(document, '}');
	}
	document_close(document, '}');
}

static void write_verdicts(struct document *document, const struct summary_gpu *gpu)
{
	struct finding findings[STAGE_COUNT];
	size_t count = verdict_judge(gpu, findings);

	document_open(document, "verdicts", '[');
	for (const struct finding *finding = findings; finding < findings + count; finding++) {
		document_open(document, nullptr, '{');
		document_text(document, "name", finding->verdict->name);
		document_open(document, "evidence", '[');
		for (size_t i = 0; i < finding->evidence_count; i++)
			document_text(document, nullptr, finding->evidence[i]);
		document_close(document, ']');
		document_text(document, "advice", finding->verdict->advice);
		document_close(document, '}');
	}
	document_close(document, ']');
}

static void write_gpu(struct document *document, const struct summary_gpu *gpu)
{
	document_open(document, nullptr, '{');
	identity_write(document, &gpu->identity);
	write_feeds(document, gpu);
	write_values(document, gpu->feeds, GPURING_FEED_PROCESSES);
	write_roster(document, "processes", &gpu->processes, process_keys);
	write_verdicts(document, gpu);
	document_close(document, '}');
}

static void write_percentiles(struct document *document, const char *key,
			      const struct histogram *histogram)
{
	if (!histogram->count)
		return;
	document_open(document, key, '{');
	for (size_t i = 0; i < HISTOGRAM_MARK_COUNT; i++)
		document_number(document, histogram_marks[i].name,
				histogram_percentile_ns(histogram, histogram_marks[i].percent));
	document_close(document, '}');
}

static void write_device_wide(struct document *document, const struct summary *summary,
			      const struct worst_frame *frame, uint32_t gpu_index)
{
	document_open(document, nullptr, '{');
	document_number(document, "gpu", gpu_index);
	for (size_t i = 0; i < summary->frames.timeline_count; i++) {
		const struct timeline *timeline = &summary->frames.timelines[i];

		if (summary->frames.timeline_gpus[i] != gpu_index)
			continue;
		for (size_t j = 0; j < timeline->metric_count; j++)
			document_number(document,
					timeline->series->fields[timeline->metrics[j]].name,
					frame->metrics[i][j]);
	}
	document_close(document, '}');
}

static void write_worst(struct document *document, const struct summary *summary,
			const struct worst_frame *frame)
{
	document_open(document, nullptr, '{');
	document_number(document, "frame", frame->number);
	document_number(document, "ts_ns", (double)frame->end_ns);
	document_number(document, "dur_ns", (double)frame->dur_ns);
	document_number(document, "cpu_ns", frame->cpu_ns);
	document_number(document, "gpu_ns", frame->gpu_ns);
	document_open(document, "device_wide", '[');
	for (size_t i = 0; i < summary->gpu_count; i++)
		write_device_wide(document, summary, frame, summary->gpus[i].identity.index);
	document_close(document, ']');
	document_close(document, '}');
}

static void write_presenter(struct document *document, const struct summary *summary,
			    const struct presenter *presenter)
{
	document_open(document, nullptr, '{');
	document_number(document, "pid", presenter->pid);
	document_number(document, "tid", presenter->tid);
	document_text(document, "process", presenter->process);
	document_number(document, "count", (double)presenter->interval.count);
	document_number(document, "fps", presenter_get_rate(presenter));
	write_percentiles(document, "dur_ns", &presenter->interval);
	write_percentiles(document, "cpu_ns", &presenter->cpu);
	write_percentiles(document, "gpu_ns", &presenter->gpu);
	document_open(document, "worst", '[');
	for (size_t i = 0; i < presenter->worst_count; i++)
		write_worst(document, summary, &presenter->worst[i]);
	document_close(document, ']');
	document_close(document, '}');
}

void summary_write_json(struct document *document, const struct summary *summary)
{
	document_number(document, "dur_ns", (double)(summary->last_ns - summary->first_ns));
	document_open(document, "gpus", '[');
	for (size_t i = 0; i < summary->gpu_count; i++)
		write_gpu(document, &summary->gpus[i]);
	document_close(document, ']');
	write_values(document, &summary->results, 1);
	document_open(document, "frames", '[');
	for (size_t i = 0; i < summary->frames.presenter_count; i++)
		write_presenter(document, summary, summary->frames.presenters[i]);
	document_close(document, ']');
	write_roster(document, "tracepoints", &summary->slices, slice_keys);
	write_roster(document, "threads", &summary->threads, thread_keys);
	document_open(document, "lost_events", '{');
	for (size_t i = 0; i < summary->losses.count; i++)
		document_number(document, summary->losses.entries[i]->name,
				summary->losses.entries[i]->rank);
	document_close(document, '}');
}
