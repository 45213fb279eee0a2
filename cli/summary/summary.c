#include "cli/summary/summary.h"

#include "base/array.h"
#include "base/text.h"
#include "cli/summary/application.h"
#include "cli/summary/processes.h"

#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>

struct summary *summary_open(void)
{
	struct summary *summary = calloc(1, sizeof(*summary));

	if (!summary)
		return nullptr;
	summary->threads.sum_count = THREAD_SUM_COUNT;
	summary->slices.sum_count = SLICE_SUM_COUNT;
	summary->first_ns = UINT64_MAX;
	return summary;
}

void summary_close(struct summary *summary)
{
	if (!summary)
		return;
	for (size_t i = 0; i < summary->gpu_count; i++) {
		for (size_t feed = 0; feed < GPURING_FEED_COUNT; feed++)
			series_clear(&summary->gpus[i].feeds[feed]);
		roster_clear(&summary->gpus[i].processes);
	}
	frames_clear(&summary->frames);
	roster_clear(&summary->threads);
	roster_clear(&summary->slices);
	roster_clear(&summary->losses);
	series_clear(&summary->results);
	free(summary);
}

struct summary_gpu *summary_find_gpu(const struct summary *summary, uint32_t index)
{
	for (size_t i = 0; i < summary->gpu_count; i++)
		if (summary->gpus[i].identity.index == index)
			return (struct summary_gpu *)&summary->gpus[i];
	return nullptr;
}

struct summary_gpu *summary_add_gpu(struct summary *summary, const struct gpuring_gpu *gpu)
{
	struct summary_gpu *added = summary_find_gpu(summary, gpu->index);

	if (added || summary->gpu_count == GPU_MAX)
		return added;
	added = &summary->gpus[summary->gpu_count++];
	added->identity = (struct gpuring_gpu){ .index = gpu->index,
						.driver = added->driver,
						.model = added->model,
						.device = added->device,
						.simulated = gpu->simulated };
	text_copy(added->device, sizeof(added->device), gpu->device);
	text_copy(added->driver, sizeof(added->driver), gpu->driver);
	text_copy(added->model, sizeof(added->model), gpu->model);
	return added;
}

void summary_begin_feed(struct summary *summary, struct summary_gpu *gpu, enum gpuring_feed feed)
{
	struct series *series = &gpu->feeds[feed];

	series_compile(series);
	if (feed == GPURING_FEED_PROCESSES)
		gpu->processes.sum_count = PROCESS_TOTALS + series->field_count;
	if (feed != GPURING_FEED_COUNTERS && feed != GPURING_FEED_DEVICE)
		return;
	saturation_watch(&gpu->saturation[feed], series,
			 feed == GPURING_FEED_COUNTERS ? "gpu_busy" : "engine_busy");
	summary->out_of_memory |= frames_watch(&summary->frames, series, gpu->identity.index) < 0;
}

static void widen(struct summary *summary, uint64_t ts_ns, uint64_t dur_ns)
{
	summary->first_ns = MIN(summary->first_ns, ts_ns - MIN(dur_ns, ts_ns));
	summary->last_ns = MAX(summary->last_ns, ts_ns);
}

void summary_add_sample(struct summary *summary, struct summary_gpu *gpu, enum gpuring_feed feed,
			const struct gpuring_sample *sample, const char *cause)
{
	widen(summary, sample->ts_ns, sample->dur_ns);
	if (sample->type == GPURING_SAMPLE_CLIENT)
		summary->out_of_memory |= !processes_add_client(gpu, sample);
	if (sample->owner)
		return;
	series_add(&gpu->feeds[feed], sample, cause);
	saturation_add(&gpu->saturation[feed], sample);
	frames_advance(&summary->frames, &gpu->feeds[feed]);
}

void summary_add_event(struct summary *summary, const struct event *event)
{
	if (!summary->gpu_count)
		widen(summary, event->ts_ns, event->dur_ns);
	application_add_event(summary, event);
}

/* The most that the load can be: engines may work side by side, or take turns. */
static void add_engine_sum(struct series *series)
{
	size_t engine_count = 0;
	double percent = 0;
	bool scant = false;

	for (size_t i = 0; i < series->field_count; i++) {
		const struct series_field *field = &series->fields[i];

		if (fnmatch(SUMMARY_ENGINE_GLOB, field->name, 0) != 0 || isnan(field->value))
			continue;
		engine_count++;
		percent += field->value;
		scant |= field->scant;
	}

	struct series_field *sum = series_add_result(series, "engine_busy_sum", "percent",
						     engine_count > 1 ? percent : NAN);
	if (sum)
		sum->scant = scant;
}

static void settle_gpu(struct summary_gpu *gpu, uint64_t run_ns)
{
	double saturated = NAN;

	for (size_t feed = 0; feed < GPURING_FEED_PROCESSES; feed++) {
		struct series *series = &gpu->feeds[feed];

		series_settle(series);
		add_engine_sum(series);
		if (!isnan(saturated))
			continue;
		saturated = saturation_settle(&gpu->saturation[feed],
					      (double)run_ns - (double)series->suspended_ns);
		series_add_result(series, "saturated", "percent", saturated);
	}
	processes_settle(gpu, run_ns);
}

int summary_settle(struct summary *summary)
{
	summary->first_ns = MIN(summary->first_ns, summary->last_ns);
	for (size_t i = 0; i < summary->gpu_count; i++)
		settle_gpu(&summary->gpus[i], summary->last_ns - summary->first_ns);
	application_settle(summary);
	return summary->out_of_memory ? -ENOMEM : 0;
}

const struct series_field *summary_find_field(const struct summary_gpu *gpu, const char *name)
{
	const struct series_field *field = nullptr;

	for (size_t feed = 0; !field && feed < GPURING_FEED_PROCESSES; feed++)
		field = series_find(&gpu->feeds[feed], name);
	return field;
}

const struct series_field *summary_find_known(const struct summary_gpu *gpu, const char *name)
{
	const struct series_field *field = summary_find_field(gpu, name);

	return field && !field->scant && !isnan(field->value) ? field : nullptr;
}
