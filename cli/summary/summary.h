/* What `stat` and `report` know about a run: the same sums, fed live or from a recording. */
#pragma once

#include "cli/summary/frames.h"
#include "cli/summary/roster.h"
#include "cli/summary/saturation.h"
#include "drivers/probe.h"

#define SUMMARY_ENGINE_GLOB "engine_*_busy"

enum process_sum {
	PROCESS_BUSY,	     /* percent, once settled */
	PROCESS_MEMORY_PEAK, /* bytes, over its clients together */
	PROCESS_TICK_NS,
	PROCESS_TICK_MEMORY,
	PROCESS_TOTALS, /* then one for each field of the feed */
};

enum thread_sum {
	THREAD_RUN_NS,
	THREAD_RUNS,
	THREAD_CYCLES,
	THREAD_INSTRUCTIONS,
	THREAD_BACKEND_STALLS,
	THREAD_CACHE_MISSES,
	THREAD_IPC, /* once settled */
	/* Over the times on a CPU that have both, as a big.LITTLE CPU may not. */
	THREAD_IPC_CYCLES,
	THREAD_IPC_INSTRUCTIONS,
	THREAD_SUM_COUNT,
};

enum slice_sum {
	SLICE_TOTAL_NS,
	SLICE_COUNT,
	SLICE_LONGEST_NS,
	SLICE_SUM_COUNT,
};

struct summary_gpu {
	struct gpuring_gpu identity; /* its texts are the next three */
	char driver[32];
	char model[48];
	char device[64];
	struct series feeds[GPURING_FEED_COUNT];
	struct saturation saturation[GPURING_FEED_COUNT];
	struct roster processes;
	uint64_t processes_baseline_ns; /* 0 if unknown */
};

struct summary {
	struct summary_gpu gpus[GPU_MAX];
	size_t gpu_count;
	struct frames frames;
	struct roster threads;
	struct roster slices;
	struct roster losses;  /* by cause; the rank is the count */
	struct series results; /* once settled: the headline figures of frames and threads */
	uint64_t first_ns;
	uint64_t last_ns;
	bool out_of_memory;
};

struct summary *summary_open(void);
void summary_close(struct summary *summary);

struct summary_gpu *summary_find_gpu(const struct summary *summary, uint32_t index);

/* Finds or adds it; NULL past GPU_MAX. */
struct summary_gpu *summary_add_gpu(struct summary *summary, const struct gpuring_gpu *gpu);

/* Call it once for each feed, after adding the fields to its series. */
void summary_begin_feed(struct summary *summary, struct summary_gpu *gpu, enum gpuring_feed feed);

/* `cause` names the sample's, since a recording may have causes that this version does not know. */
void summary_add_sample(struct summary *summary, struct summary_gpu *gpu, enum gpuring_feed feed,
			const struct gpuring_sample *sample, const char *cause);
void summary_add_event(struct summary *summary, const struct event *event);

/* Call it once, after the last sample. Returns -ENOMEM if anything had to be left out. */
int summary_settle(struct summary *summary);

/* A device-wide field, or NULL. */
const struct series_field *summary_find_field(const struct summary_gpu *gpu, const char *name);

/* The same, but NULL too if it has no value, or had none for most of the run. */
const struct series_field *summary_find_known(const struct summary_gpu *gpu, const char *name);
