#include "cli/summary/summary.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/text.h"

#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>

/* Many frames long, since any GPU is saturated for part of each. */
#define SATURATION_WINDOW_NS (500 * NS_PER_MS)

struct summary *summary_open(void)
{
	struct summary *summary = calloc(1, sizeof(*summary));

	if (!summary)
		return NULL;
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
	return NULL;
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
	for (size_t feed = 0; feed < GPURING_FEED_COUNT; feed++)
		added->saturation[feed].load_field = -1;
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

	const struct series_field *load =
		series_find(series, feed == GPURING_FEED_COUNTERS ? "gpu_busy" : "engine_busy");
	if (load)
		gpu->saturation[feed].load_field = load - series->fields;
	summary->out_of_memory |= frames_watch(&summary->frames, series, gpu->identity.index) < 0;
}

static void judge_window(struct saturation *saturation)
{
	saturation->judged_ns += saturation->window_ns;
	if (saturation->window_load >= SUMMARY_SATURATED_PERCENT * saturation->window_ns)
		saturation->saturated_ns += saturation->window_ns;
	saturation->window_ns = 0;
	saturation->window_load = 0;
}

static void add_load(struct saturation *saturation, const struct gpuring_sample *sample)
{
	double measured_ns = (double)(sample->dur_ns - sample->unmeasured_ns);

	if (saturation->load_field < 0 || sample->type != GPURING_SAMPLE_VALUES ||
	    isnan(sample->values[saturation->load_field]))
		return;
	saturation->window_ns += measured_ns;
	saturation->window_load += measured_ns * sample->values[saturation->load_field];
	if (saturation->window_ns >= (double)SATURATION_WINDOW_NS)
		judge_window(saturation);
}

static struct roster_entry *get_entry(struct summary *summary, struct roster *roster, int32_t pid,
				      int32_t tid, const char *name)
{
	struct roster_entry *entry = roster_get(roster, pid, tid, name);

	summary->out_of_memory |= !entry;
	return entry;
}

static void add_memory(double *sums, uint64_t ts_ns, double bytes)
{
	if (sums[PROCESS_TICK_NS] != (double)ts_ns)
		sums[PROCESS_TICK_MEMORY] = NAN;
	sums[PROCESS_TICK_NS] = (double)ts_ns;
	roster_add(&sums[PROCESS_TICK_MEMORY], bytes);
	sums[PROCESS_MEMORY_PEAK] = fmax(sums[PROCESS_MEMORY_PEAK], sums[PROCESS_TICK_MEMORY]);
}

static void add_client(struct summary *summary, struct summary_gpu *gpu,
		       const struct gpuring_sample *sample)
{
	const struct series *series = &gpu->feeds[GPURING_FEED_PROCESSES];
	const struct series_field *memory = series_find(series, "memory_resident");
	struct roster_entry *entry =
		get_entry(summary, &gpu->processes, sample->owner->pid, 0, sample->owner->name);

	if (!entry)
		return;
	for (size_t i = 0; PROCESS_TOTALS + i < gpu->processes.sum_count; i++)
		if (series->fields[i].kind == GPURING_KIND_TOTAL)
			roster_add(&entry->sums[PROCESS_TOTALS + i], sample->values[i]);
	if (memory)
		add_memory(entry->sums, sample->ts_ns, sample->values[memory - series->fields]);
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
		add_client(summary, gpu, sample);
	if (sample->owner)
		return;
	series_add(&gpu->feeds[feed], sample, cause);
	add_load(&gpu->saturation[feed], sample);
	frames_advance(&summary->frames, &gpu->feeds[feed]);
}

static void add_thread(struct summary *summary, const struct event *event)
{
	struct roster_entry *entry =
		get_entry(summary, &summary->threads, event->pid, event->tid, event->track);
	double cycles = event_get_number(event, "cycles");
	double instructions = event_get_number(event, "instructions");

	if (!entry)
		return;
	roster_add(&entry->sums[THREAD_RUN_NS], (double)event->dur_ns);
	roster_add(&entry->sums[THREAD_RUNS], 1);
	roster_add(&entry->sums[THREAD_CYCLES], cycles);
	roster_add(&entry->sums[THREAD_INSTRUCTIONS], instructions);
	roster_add(&entry->sums[THREAD_BACKEND_STALLS], event_get_number(event, "backend_stalls"));
	roster_add(&entry->sums[THREAD_CACHE_MISSES], event_get_number(event, "cache_misses"));
	if (isnan(cycles) || isnan(instructions))
		return;
	roster_add(&entry->sums[THREAD_IPC_CYCLES], cycles);
	roster_add(&entry->sums[THREAD_IPC_INSTRUCTIONS], instructions);
}

static void add_slice(struct summary *summary, const struct event *event)
{
	struct roster_entry *entry =
		get_entry(summary, &summary->slices, event->pid, 0, event->name);

	if (!entry)
		return;
	roster_add(&entry->sums[SLICE_TOTAL_NS], (double)event->dur_ns);
	roster_add(&entry->sums[SLICE_COUNT], 1);
	entry->sums[SLICE_LONGEST_NS] = fmax(entry->sums[SLICE_LONGEST_NS], (double)event->dur_ns);
}

static void add_loss(struct summary *summary, const char *cause, double count)
{
	struct roster_entry *entry = get_entry(summary, &summary->losses, 0, 0, cause);

	if (entry)
		roster_add(&entry->rank, count);
}

void summary_add_event(struct summary *summary, const struct event *event)
{
	if (!summary->gpu_count)
		widen(summary, event->ts_ns, event->dur_ns);
	if (event->kind == EVENT_FRAME && !frames_add(&summary->frames, event))
		add_loss(summary, "too many threads present frames", 1);
	else if (event->kind == EVENT_THREAD)
		add_thread(summary, event);
	else if (event->kind == EVENT_SLICE)
		add_slice(summary, event);
	else if (event->kind == EVENT_LOSS)
		add_loss(summary, event->name, event_get_number(event, "count"));
}

/* Recordings have no line for a tick without processes, so the device feed keeps their time. */
static double processes_measured_ns(const struct summary_gpu *gpu, uint64_t run_ns)
{
	const struct series *device = &gpu->feeds[GPURING_FEED_DEVICE];
	uint64_t baseline_ns = gpu->processes_baseline_ns;

	if (!device->measured_ns)
		return (double)run_ns;
	/* The first walk through /proc makes their feed begin later. */
	if (baseline_ns && baseline_ns < device->first_ns + device->measured_ns)
		return (double)(device->first_ns + device->measured_ns - baseline_ns);
	return (double)device->measured_ns;
}

/* A share of the whole run, however long the process itself lived. */
static void settle_processes(struct summary_gpu *gpu, uint64_t run_ns)
{
	const struct series *series = &gpu->feeds[GPURING_FEED_PROCESSES];
	const struct series_field *busy = series_find(series, "engine_busy");

	for (size_t i = 0; i < gpu->processes.count; i++) {
		struct roster_entry *entry = gpu->processes.entries[i];

		if (busy && busy->formula) {
			double *values = series_get_values(series);

			for (size_t j = 0; j < series->field_count; j++)
				values[j] = PROCESS_TOTALS + j < gpu->processes.sum_count
						    ? entry->sums[PROCESS_TOTALS + j]
						    : NAN;
			series_derive(series, processes_measured_ns(gpu, run_ns));
			entry->sums[PROCESS_BUSY] = values[busy - series->fields];
		}
		entry->rank = entry->sums[PROCESS_BUSY];
	}
	roster_sort(&gpu->processes);
}

/* The most that the load can be: engines may work side by side, or take turns. */
static void add_engine_sum(struct series *series)
{
	size_t engine_count = 0;
	double percent = 0;

	for (size_t i = 0; i < series->field_count; i++)
		if (fnmatch(SUMMARY_ENGINE_GLOB, series->fields[i].name, 0) == 0 &&
		    !isnan(series->fields[i].value)) {
			engine_count++;
			percent += series->fields[i].value;
		}
	if (engine_count > 1)
		series_add_result(series, "engine_busy_sum", "percent", percent);
}

static void settle_gpu(struct summary_gpu *gpu, uint64_t run_ns)
{
	bool judged = false;

	for (size_t feed = 0; feed < GPURING_FEED_PROCESSES; feed++) {
		struct saturation *saturation = &gpu->saturation[feed];

		series_settle(&gpu->feeds[feed]);
		add_engine_sum(&gpu->feeds[feed]);
		judge_window(saturation);
		if (judged || saturation->judged_ns * 2 < (double)run_ns || !run_ns)
			continue;
		series_add_result(&gpu->feeds[feed], "saturated", "percent",
				  100 * saturation->saturated_ns / saturation->judged_ns);
		judged = true;
	}
	settle_processes(gpu, run_ns);
}

static double ipc_of(const double *sums)
{
	return sums[THREAD_IPC_CYCLES] > 0 ? sums[THREAD_IPC_INSTRUCTIONS] / sums[THREAD_IPC_CYCLES]
					   : NAN;
}

static void settle_threads(struct summary *summary)
{
	double all[THREAD_SUM_COUNT];

	for (size_t j = 0; j < THREAD_SUM_COUNT; j++)
		all[j] = NAN;
	for (size_t i = 0; i < summary->threads.count; i++) {
		struct roster_entry *entry = summary->threads.entries[i];

		for (size_t j = 0; j < THREAD_SUM_COUNT; j++)
			roster_add(&all[j], entry->sums[j]);
		entry->sums[THREAD_IPC] = ipc_of(entry->sums);
		entry->rank = entry->sums[THREAD_RUN_NS];
	}
	roster_sort(&summary->threads);
	series_add_result(&summary->results, "cpu_time", "ns", all[THREAD_RUN_NS]);
	series_add_result(&summary->results, "cpu_cycles", "cycles", all[THREAD_CYCLES]);
	series_add_result(&summary->results, "cpu_instructions", "count", all[THREAD_INSTRUCTIONS]);
	series_add_result(&summary->results, "ipc", "ratio", ipc_of(all));
}

int summary_settle(struct summary *summary)
{
	summary->first_ns = MIN(summary->first_ns, summary->last_ns);
	for (size_t i = 0; i < summary->gpu_count; i++)
		settle_gpu(&summary->gpus[i], summary->last_ns - summary->first_ns);
	frames_settle(&summary->frames, &summary->results);
	settle_threads(summary);
	for (size_t i = 0; i < summary->slices.count; i++)
		summary->slices.entries[i]->rank = summary->slices.entries[i]->sums[SLICE_TOTAL_NS];
	roster_sort(&summary->slices);
	roster_sort(&summary->losses);
	return summary->out_of_memory ? -ENOMEM : 0;
}

static const struct series *find_series(const struct summary_gpu *gpu, const char *name)
{
	for (size_t feed = 0; feed < GPURING_FEED_PROCESSES; feed++)
		if (series_find(&gpu->feeds[feed], name))
			return &gpu->feeds[feed];
	return NULL;
}

const struct series_field *summary_find_field(const struct summary_gpu *gpu, const char *name)
{
	const struct series *series = find_series(gpu, name);

	return series ? series_find(series, name) : NULL;
}

const struct series_field *summary_find_known(const struct summary_gpu *gpu, const char *name)
{
	const struct series *series = find_series(gpu, name);

	if (!series || series->measured_ns < (series->last_ns - series->first_ns) / 2)
		return NULL;

	const struct series_field *field = series_find(series, name);
	return isnan(field->value) ? NULL : field;
}
