#include "cli/top/monitor.h"

#include "base/array.h"
#include "base/clock.h"
#include "cli/summary/summary.h"
#include "exporter/selection.h"

#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STALE_AFTER_PERIODS 3
/* With a long period, a short first interval fills the screen sooner. */
#define LONG_PERIOD_NS NS_PER_S
#define PREVIEW_NS (200 * NS_PER_MS)

const char *const monitor_metrics[] = {
	"gpu_busy",	"frag_queue_util", "nonfrag_queue_util", "core_exec_util", "alu_util",
	"texture_util", "loadstore_util",  "ext_read_stall",	 "ext_read_bw",	   "ext_write_bw",
	"shader_busy",	"fragment_share",  "vertex_share",	 "alu_active",	   "tex_busy",
	"mem_stall",	"tex_read_bw",	   "vertex_read_bw",	 "l2_write_bw",	   nullptr,
};

int gauge_find(const struct gauge *gauge, const char *name)
{
	for (size_t i = 0; gauge->stream.reader && i < gauge->stream.field_count; i++)
		if (strcmp(gauge->stream.fields[i]->name, name) == 0)
			return (int)i;
	return -1;
}

double gauge_get(const struct gauge *gauge, const char *name)
{
	int position = gauge_find(gauge, name);

	return position < 0 ? NAN : gauge->values[position];
}

double history_get(const struct history *history, size_t age)
{
	if (age >= MIN(history->count, HISTORY_LENGTH))
		return NAN;
	return history->values[(history->count - 1 - age) % HISTORY_LENGTH];
}

static void gauge_forget(struct gauge *gauge)
{
	for (size_t i = 0; gauge->stream.reader && i < gauge->stream.field_count; i++)
		gauge->values[i] = NAN;
}

static void gauge_close(struct gauge *gauge)
{
	selection_close_stream(&gauge->stream);
	free(gauge->values);
	*gauge = (struct gauge){};
}

static void find_engines(struct gauge *gauge)
{
	for (size_t i = 0; i < gauge->stream.field_count; i++) {
		const char *field = gauge->stream.fields[i]->name;
		struct engine *engine = &gauge->engines[gauge->engine_count];

		if (gauge->engine_count == GAUGE_MAX_ENGINES ||
		    fnmatch(SUMMARY_ENGINE_GLOB, field, 0) != 0)
			continue;
		snprintf(engine->name, sizeof(engine->name), "%.*s",
			 (int)(strlen(field) - strlen("engine__busy")), field + strlen("engine_"));
		engine->position = i;
		gauge->engine_count++;
	}
}

static void gauge_open(struct monitor *monitor, enum gpuring_feed feed, const char *const *globs)
{
	struct gauge *gauge = &monitor->gauges[feed];
	struct selection selection = {};

	while (*globs)
		selection_add_globs(&selection, *globs++);
	gauge->stream = (struct stream){ .gpu = monitor->gpu, .feed = feed };
	if (monitor->period_ns >= LONG_PERIOD_NS)
		gauge->preview_ns = boottime_ns() + PREVIEW_NS;
	if (selection_open_stream(&selection, false, &gauge->stream) > 0 &&
	    (gauge->values = calloc(gauge->stream.field_count, sizeof(double))) &&
	    !gpuring_reader_start(gauge->stream.reader, monitor->period_ns, 0))
		gauge_forget(gauge);
	else
		gauge_close(gauge);
	find_engines(gauge);
	selection_clear(&selection);
}

/* Counters keep the GPU awake, so they run only while something on the screen needs them. */
static void switch_counters(struct monitor *monitor)
{
	struct gauge *counters = &monitor->gauges[GPURING_FEED_COUNTERS];
	bool intrusive = gpuring_gpu_get_feed(monitor->gpu, GPURING_FEED_COUNTERS)->intrusive;

	if (!monitor->wants_metrics && (!monitor->lacks_engines || intrusive))
		gauge_close(counters);
	else if (!counters->stream.reader)
		gauge_open(monitor, GPURING_FEED_COUNTERS, monitor_metrics);
}

void monitor_open(struct monitor *monitor, const struct gpuring_gpu *gpu, uint64_t period_ns)
{
	static const char *const levels_and_metrics[] = { "[[:lower:]]*", nullptr };

	*monitor =
		(struct monitor){ .gpu = gpu, .period_ns = period_ns, .updated_ns = boottime_ns() };
	gauge_open(monitor, GPURING_FEED_DEVICE, levels_and_metrics);
	gauge_open(monitor, GPURING_FEED_PROCESSES, levels_and_metrics);
	monitor->arriving.sum_count = monitor->gauges[GPURING_FEED_PROCESSES].stream.field_count;
	monitor->lacks_engines =
		gauge_find(&monitor->gauges[GPURING_FEED_DEVICE], "engine_busy") < 0;
	switch_counters(monitor);
}

void monitor_close(struct monitor *monitor)
{
	for (size_t feed = 0; feed < GPURING_FEED_COUNT; feed++)
		gauge_close(&monitor->gauges[feed]);
	roster_clear(&monitor->processes);
	roster_clear(&monitor->arriving);
}

void monitor_want_metrics(struct monitor *monitor, bool wanted)
{
	monitor->wants_metrics = wanted;
	switch_counters(monitor);
}

/* A long interval, such as a gap, takes as much room as the time that it covers. */
static void remember(struct monitor *monitor, enum history_name name, double value,
		     const struct gpuring_sample *sample)
{
	struct history *history = &monitor->histories[name];
	uint64_t steps = (sample->dur_ns + monitor->period_ns / 2) / monitor->period_ns;

	for (steps = MIN(MAX(steps, !isnan(value)), HISTORY_LENGTH); steps; steps--)
		history->values[history->count++ % HISTORY_LENGTH] = value;
}

static void take_device(struct monitor *monitor, const struct gpuring_sample *sample)
{
	const struct gauge *device = &monitor->gauges[GPURING_FEED_DEVICE];
	double load = gauge_get(device, "engine_busy");
	double mean_clock = gauge_get(device, "clock_mean");

	if (sample->type == GPURING_SAMPLE_VALUES)
		monitor->lacks_engines = isnan(load);
	if (!monitor->lacks_engines)
		remember(monitor, HISTORY_LOAD, load, sample);
	remember(monitor, HISTORY_CLOCK,
		 isnan(mean_clock) ? gauge_get(device, "clock") : mean_clock, sample);
	remember(monitor, HISTORY_TEMPERATURE, gauge_get(device, "temperature"), sample);
	remember(monitor, HISTORY_MEMORY, gauge_get(device, "memory_resident"), sample);
}

static void take_client(struct monitor *monitor, const struct gpuring_sample *sample)
{
	struct roster_entry *entry =
		roster_get(&monitor->arriving, sample->owner->pid, 0, sample->owner->name);

	for (size_t i = 0; entry && i < monitor->arriving.sum_count; i++)
		roster_add(&entry->sums[i], sample->values[i]);
}

/* A process may have several clients. Its busiest engine is the busiest over all of them. */
static double settle_engines(const struct gauge *gauge, double *sums)
{
	double busiest = NAN;

	for (size_t i = 0; i < gauge->engine_count; i++) {
		double *percent = &sums[gauge->engines[i].position];

		if (*percent > 100)
			*percent = 100;
		busiest = fmax(busiest, *percent);
	}
	return busiest;
}

static void end_tick(struct monitor *monitor)
{
	const struct gauge *gauge = &monitor->gauges[GPURING_FEED_PROCESSES];
	int busy = gauge_find(gauge, "engine_busy");

	roster_clear(&monitor->processes);
	monitor->processes = monitor->arriving;
	monitor->arriving = (struct roster){ .sum_count = monitor->processes.sum_count };
	for (size_t i = 0; busy >= 0 && i < monitor->processes.count; i++) {
		double *sums = monitor->processes.entries[i]->sums;

		sums[busy] = settle_engines(gauge, sums);
	}
}

static void take_sample(struct monitor *monitor, struct gauge *gauge,
			const struct gpuring_sample *sample)
{
	enum gpuring_feed feed = gauge->stream.feed;

	monitor->updated_ns = boottime_ns();
	gauge->awaits_preview = false;
	gauge->in_gap = sample->type == GPURING_SAMPLE_GAP;
	gauge->cause = sample->cause;
	if (feed == GPURING_FEED_PROCESSES) {
		if (sample->type == GPURING_SAMPLE_CLIENT && !sample->owner->gone)
			take_client(monitor, sample);
		else if (!sample->owner)
			end_tick(monitor);
		return;
	}
	memcpy(gauge->values, sample->values, gauge->stream.field_count * sizeof(double));
	if (feed == GPURING_FEED_DEVICE)
		take_device(monitor, sample);
	else if (monitor->lacks_engines)
		remember(monitor, HISTORY_LOAD, gauge_get(gauge, "gpu_busy"), sample);
}

/* An Adreno's wakes cut a period into pieces, and the last piece would not stand for the whole. */
static void take_whole_period(struct monitor *monitor, struct gauge *gauge)
{
	uint64_t shown_ns = gpuring_reader_get_position_ns(gauge->stream.reader);

	if (!gauge->awaits_preview &&
	    boottime_ns() < shown_ns + monitor->period_ns - monitor->period_ns / 4)
		return;

	const struct gpuring_sample *sample = gpuring_reader_latest(gauge->stream.reader);
	if (sample && sample->ts_ns > shown_ns)
		take_sample(monitor, gauge, sample);
}

static void ask_for_preview(struct gauge *gauge)
{
	if (!gauge->preview_ns || boottime_ns() < gauge->preview_ns)
		return;
	gauge->preview_ns = 0;
	gauge->awaits_preview = gpuring_reader_sync(gauge->stream.reader) == 0;
}

uint64_t monitor_get_due_ns(const struct monitor *monitor)
{
	uint64_t due_ns = boottime_ns() + 2 * monitor->period_ns; /* to notice silence */

	for (size_t feed = 0; feed < GPURING_FEED_COUNT; feed++)
		if (monitor->gauges[feed].preview_ns)
			due_ns = MIN(due_ns, monitor->gauges[feed].preview_ns);
	return due_ns;
}

void monitor_update(struct monitor *monitor)
{
	bool reading = false;

	for (size_t feed = 0; feed < GPURING_FEED_COUNT; feed++) {
		struct gauge *gauge = &monitor->gauges[feed];
		const struct gpuring_sample *sample;

		if (!gauge->stream.reader)
			continue;
		reading = true;
		gauge->away = gpuring_reader_read(gauge->stream.reader) != 0;
		if (feed == GPURING_FEED_COUNTERS)
			take_whole_period(monitor, gauge);
		else
			while ((sample = gpuring_reader_next(gauge->stream.reader)))
				take_sample(monitor, gauge, sample);
		ask_for_preview(gauge);
	}
	monitor->stale = reading && boottime_ns() - monitor->updated_ns >
					    STALE_AFTER_PERIODS * MAX(monitor->period_ns, NS_PER_S);
	for (size_t feed = 0; feed < GPURING_FEED_COUNT; feed++) {
		if (!monitor->stale && !monitor->gauges[feed].away)
			continue;
		gauge_forget(&monitor->gauges[feed]);
		if (feed == GPURING_FEED_PROCESSES)
			roster_clear(&monitor->processes);
	}
	switch_counters(monitor);
}
