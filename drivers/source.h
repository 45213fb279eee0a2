/*
 * A source turns one kernel interface of one GPU into feeds of running totals. The sampler gives
 * each source a thread with every signal blocked, and makes one call at a time.
 */
#pragma once

#include "catalog/catalog.h"
#include "drivers/probe.h"
#include "ring/gpuring.h"

#include <string.h>

#define SOURCE_TEXT_BYTES 256
#define SOURCE_NAME_BYTES 64
#define SOURCE_MAX_COUNTABLES 32
#define SOURCE_GLANCE_NS UINT64_C(10'000'000)
/* A total that is not being counted. A level or a state uses NaN. */
#define SOURCE_UNKNOWN UINT64_MAX

struct drm_client;
struct msm_stream_request;
struct source;

enum kernel_switch {
	SWITCH_UNSTABLE_IOCTLS, /* panfrost's module parameter */
	SWITCH_PROFILING,	/* the GPU's `profiling` file in sysfs */
};

/* What a source may ask of the privileged part of the sampler. Errors are negative errnos. */
struct source_host {
	/* A new read-write descriptor of the GPU's render node. Sources open files read-only. */
	int (*open_node)(const struct gpu *gpu);
	/* Turns a switch on (again, if it went off) until released; -ENOENT if there is none. */
	int (*hold_switch)(const struct gpu *gpu, enum kernel_switch which);
	void (*release_switch)(const struct gpu *gpu, enum kernel_switch which);
	/* Sets MSM_PARAM_SYSPROF to 1 on `fd`, where it lasts until the last close. */
	int (*set_sysprof)(int fd);
	/* Runs msm_open_stream(). */
	int (*open_stream)(int fd, struct msm_stream_request *request);
	/* Runs drm_clients_scan() with the right to see every process. */
	int (*scan_clients)(const struct gpu *gpu, struct drm_client *clients, size_t capacity);
};

/* Whose row of the processes feed is being published. */
struct source_owner {
	uint64_t id; /* from 1; never reused. Its totals start from 0 */
	int32_t pid; /* 0 for a cgroup */
	bool gone;
	const char *name;
	const char *cgroup;
};

/* Where records go. Each call copies the wanted feeds' `values`; `ts_ns` never steps back. */
struct source_sink {
	/* The time since the previous record was measured. Ends the tick of the processes feed. */
	void (*publish)(struct source *source, uint64_t ts_ns);
	/* It was not. Leave the totals as they were. */
	void (*publish_gap)(struct source *source, uint64_t ts_ns, enum gpuring_cause cause);
	/* A row of the processes feed's `values`. Each live owner gets one before publish(). */
	void (*publish_row)(struct source *source, const struct source_owner *owner);
};

struct source_feed {
	struct gpuring_field *fields;
	size_t field_count;
	/* A word for each total, level and state in the order added, then the spare ones. */
	uint64_t *values;
	uint32_t column_count;
	uint32_t spare_columns; /* for countables: SOURCE_MAX_COUNTABLES at most */
	bool intrusive;
	bool wanted; /* set by the sampler before configure() */
	bool lapsed; /* set while it is not wanted, even in a gap; the source may clear it */
	char note[SOURCE_TEXT_BYTES];
};

struct source_ops {
	const char *driver; /* the DRM driver served, or NULL for any */
	uint32_t feeds;	    /* a bit for each enum gpuring_feed */

	/*
	 * Identifies the GPU (and may improve gpu->model), sets the periods and describes the
	 * feeds, leaving the kernel as it was. A feed that cannot be had gets no fields and a note.
	 */
	int (*open)(struct source *source);
	void (*close)(struct source *source);

	/*
	 * Makes counting run at `period_ns`. Called when the demand changes, and with `restart` set
	 * at first, after a system suspend and after any call returned a cause (with back-off).
	 * With `restart`, the sampler publishes the gap up to the moment of success, which is the
	 * baseline; without, a source that has to interrupt its counting publishes that gap itself.
	 */
	enum gpuring_cause (*configure)(struct source *source, uint64_t period_ns, bool restart);
	/* Publishes all that is new, up to now; or returns the cause of a gap. */
	enum gpuring_cause (*sample)(struct source *source);
	/* Puts everything back. Follows configure(), whether or not that succeeded. */
	void (*stop)(struct source *source);

	/*
	 * Optional. Reads the clock, every SOURCE_GLANCE_NS while a reader uses CLOCK_CYCLES or
	 * BUSY_NS. True asks for a sample at once.
	 */
	bool (*glance)(struct source *source);

	/*
	 * Optional. Reserves a countable, or counts one more user of it, and returns its column;
	 * the next configure() programs it. Else -ENOENT or -ENOSPC, and `problem` says why.
	 */
	int (*add_countable)(struct source *source, const char *name);
	void (*remove_countable)(struct source *source, uint32_t column);
};

struct source {
	const struct source_ops *ops;
	const struct source_host *host;
	const struct source_sink *sink;
	struct gpu *gpu;
	void *state; /* the driver's own */
	struct source_feed feeds[GPURING_FEED_COUNT];
	uint64_t min_period_ns;
	uint64_t max_period_ns;
	/* Not 0 if the kernel times the samples itself: sample() fetches them this often. */
	uint64_t drain_ns;
	/* Set by each restart if the baseline is a reading that the kernel took a moment ago. */
	uint64_t baseline_ns;
	/* With each cause or refusal: what happened and the remedy, for the log and clients. */
	char problem[SOURCE_TEXT_BYTES];
	bool out_of_memory;
};

extern const struct source_ops panfrost_source, msm_source, usage_source;

/* The source that serves a feed of this GPU, or NULL. */
const struct source_ops *source_find(const struct gpu *gpu, enum gpuring_feed feed);

/* Opens a source whose ops, host and gpu are set, and allocates its feeds' zeroed `values`. */
int source_open(struct source *source);
void source_close(struct source *source);

/* Gives back the memory of each feed's `fields`, once the rings describe them. The counts stay. */
void source_forget_fields(struct source *source);

/*
 * For open(). The name is copied; the other texts must outlive the source, and NULL stands for "".
 * Returns the column of a total, level or state. A failure is remembered and fails source_open().
 */
uint32_t source_add_field(struct source *source, enum gpuring_feed feed,
			  const struct gpuring_field *field);
void source_add_constant(struct source *source, enum gpuring_feed feed, const char *name,
			 uint32_t id, double value, const char *description);
/* Adds a metric to the default selection, unless its formula names a field not yet added. */
void source_add_metric(struct source *source, enum gpuring_feed feed,
		       const struct catalog_metric *metric);

/* Sets `problem` and returns `cause`. */
[[gnu::format(printf, 3, 4)]]
enum gpuring_cause source_fail(struct source *source, enum gpuring_cause cause, const char *format,
			       ...);

/* The word that stands for a level or a state. */
static inline uint64_t source_level(double value)
{
	uint64_t word;

	memcpy(&word, &value, sizeof(word));
	return word;
}
