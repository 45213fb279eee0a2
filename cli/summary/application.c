#include "cli/summary/application.h"

#include <math.h>

static struct roster_entry *get_entry(struct summary *summary, struct roster *roster, int32_t pid,
				      int32_t tid, const char *name)
{
	struct roster_entry *entry = roster_get(roster, pid, tid, name);

	summary->out_of_memory |= !entry;
	return entry;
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

void application_add_event(struct summary *summary, const struct event *event)
{
	if (event->kind == EVENT_FRAME && !frames_add(&summary->frames, event))
		add_loss(summary, "too many threads present frames", 1);
	else if (event->kind == EVENT_THREAD)
		add_thread(summary, event);
	else if (event->kind == EVENT_SLICE)
		add_slice(summary, event);
	else if (event->kind == EVENT_LOSS)
		add_loss(summary, event->name, event_get_number(event, "count"));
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

void application_settle(struct summary *summary)
{
	frames_settle(&summary->frames, &summary->results);
	settle_threads(summary);
	for (size_t i = 0; i < summary->slices.count; i++)
		summary->slices.entries[i]->rank = summary->slices.entries[i]->sums[SLICE_TOTAL_NS];
	roster_sort(&summary->slices);
	roster_sort(&summary->losses);
}
