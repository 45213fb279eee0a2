#include "cli/summary/processes.h"

#include <math.h>

static void add_memory(double *sums, uint64_t ts_ns, double bytes)
{
	if (sums[PROCESS_TICK_NS] != (double)ts_ns)
		sums[PROCESS_TICK_MEMORY] = NAN;
	sums[PROCESS_TICK_NS] = (double)ts_ns;
	roster_add(&sums[PROCESS_TICK_MEMORY], bytes);
	sums[PROCESS_MEMORY_PEAK] = fmax(sums[PROCESS_MEMORY_PEAK], sums[PROCESS_TICK_MEMORY]);
}

bool processes_add_client(struct summary_gpu *gpu, const struct gpuring_sample *sample)
{
	const struct series *series = &gpu->feeds[GPURING_FEED_PROCESSES];
	const struct series_field *memory = series_find(series, "memory_resident");
	struct roster_entry *entry =
		roster_get(&gpu->processes, sample->owner->pid, 0, sample->owner->name);

	if (!entry)
		return false;
	for (size_t i = 0; PROCESS_TOTALS + i < gpu->processes.sum_count; i++)
		if (series->fields[i].kind == GPURING_KIND_TOTAL)
			roster_add(&entry->sums[PROCESS_TOTALS + i], sample->values[i]);
	if (memory)
		add_memory(entry->sums, sample->ts_ns, sample->values[memory - series->fields]);
	return true;
}

/* Recordings have no line for a tick without processes, so the device feed keeps their time. */
static double get_measured_ns(const struct summary_gpu *gpu, uint64_t run_ns)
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
void processes_settle(struct summary_gpu *gpu, uint64_t run_ns)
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
			series_derive(series, get_measured_ns(gpu, run_ns));
			entry->sums[PROCESS_BUSY] = values[busy - series->fields];
		}
		entry->rank = entry->sums[PROCESS_BUSY];
	}
	roster_sort(&gpu->processes);
}
