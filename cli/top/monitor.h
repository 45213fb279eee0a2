/* The present and recent values of one GPU, for `top`. */
#pragma once

#include "cli/summary/roster.h"
#include "exporter/output.h"

#define HISTORY_LENGTH 512
#define GAUGE_MAX_ENGINES 16

enum history_name {
	HISTORY_LOAD,
	HISTORY_CLOCK,
	HISTORY_TEMPERATURE,
	HISTORY_MEMORY,
	HISTORY_COUNT,
};

struct history {
	double values[HISTORY_LENGTH];
	size_t count; /* ever added */
};

struct engine {
	char name[32];	 /* "fragment" for engine_fragment_busy */
	size_t position; /* among the gauge's values */
};

/* A feed as it was in the latest interval. Off while `stream.reader` is NULL. */
struct gauge {
	struct stream stream;
	double *values;
	struct engine engines[GAUGE_MAX_ENGINES];
	size_t engine_count;
	uint64_t preview_ns; /* when to ask for an early first sample, or 0 */
	bool awaits_preview;
	bool away;
	bool in_gap;
	enum gpuring_cause cause;
};

/* Starts out zeroed. */
struct monitor {
	const struct gpuring_gpu *gpu;
	uint64_t period_ns;
	struct gauge gauges[GPURING_FEED_COUNT];
	struct history histories[HISTORY_COUNT];
	struct roster processes; /* a sum for each field of the feed */
	struct roster arriving;
	uint64_t updated_ns;
	bool wants_metrics;
	bool lacks_engines; /* so the load has to come from the counters */
	bool stale;
};

/* The hardware metrics worth a place on the screen, ending in NULL. */
extern const char *const monitor_metrics[];

void monitor_open(struct monitor *monitor, const struct gpuring_gpu *gpu, uint64_t period_ns);
void monitor_close(struct monitor *monitor);

void monitor_want_metrics(struct monitor *monitor, bool wanted);

/* Takes all that is ready. Never blocks. */
void monitor_update(struct monitor *monitor);

/* When to update at the latest, if no reader's descriptor is readable before. */
uint64_t monitor_get_due_ns(const struct monitor *monitor);

/* The position of a field among a gauge's values, or -1. */
int gauge_find(const struct gauge *gauge, const char *name);

/* NaN if unknown. */
double gauge_get(const struct gauge *gauge, const char *name);

/* The value `age` intervals ago; NaN if unknown. */
double history_get(const struct history *history, size_t age);
