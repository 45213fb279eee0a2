/* SPDX-License-Identifier: MIT */
/*
 * libgpuring: read GPU counters, clocks, heat and per-process use from gpuring-sampler.
 *
 * Functions return zero or a count on success and a negative errno on failure. The library starts
 * no thread, prints nothing and never exits. Use a reader from one thread at a time; different
 * readers are independent. Times are CLOCK_BOOTTIME nanoseconds.
 *
 * The structs here belong to the library, which may add members at their ends: read them through
 * the pointers it returns, and never allocate or index them.
 */
#ifndef GPURING_H
#define GPURING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/** The GPUs of one sampler, as they were when it was asked. */
struct gpuring_list;

/** One client's view of one feed: its own fields, period and position. */
struct gpuring_reader;

/** A GPU's data comes in feeds. Each is sampled only while a reader wants it. */
enum gpuring_feed {
	GPURING_FEED_COUNTERS,	/**< Hardware counters, summed over the GPU, and their metrics. */
	GPURING_FEED_CORES,	/**< The same counters for each shader core and cache slice. */
	GPURING_FEED_DEVICE,	/**< Clock, load, heat and memory. Leaves the counters off. */
	GPURING_FEED_PROCESSES, /**< Busy time and memory for each DRM client and cgroup. */
};

#define GPURING_FEED_COUNT 4

/** What a field's value means for an interval. */
enum gpuring_kind {
	GPURING_KIND_TOTAL,  /**< Its increase over the interval: an exact whole number. */
	GPURING_KIND_LEVEL,  /**< Its reading at the end of the interval. */
	GPURING_KIND_STATE,  /**< A position in the field's `states` at the end of the interval. */
	GPURING_KIND_METRIC, /**< The field's `formula` over the interval. */
	GPURING_KIND_CONSTANT, /**< A fact about the GPU that formulas use. */
};

/** Why some time went unmeasured. More causes may be added. */
enum gpuring_cause {
	GPURING_CAUSE_NONE,
	GPURING_CAUSE_OFF,	       /**< Nobody was asking. */
	GPURING_CAUSE_GPU_RESET,       /**< The GPU was reset and forgot its counters. */
	GPURING_CAUSE_SUSPEND,	       /**< The system, or the GPU with counts unread, slept. */
	GPURING_CAUSE_TAKEN,	       /**< Another program holds the counters. */
	GPURING_CAUSE_DENIED,	       /**< A kernel switch is off, or a right is missing. */
	GPURING_CAUSE_TIMEOUT,	       /**< The GPU did not answer. */
	GPURING_CAUSE_INTERRUPTED,     /**< A signal cost one sample. */
	GPURING_CAUSE_OVERFLOW,	       /**< A hardware counter or a buffer ran over. */
	GPURING_CAUSE_RECONFIGURED,    /**< The counters were programmed anew. */
	GPURING_CAUSE_UNPLUGGED,       /**< The driver was unbound. */
	GPURING_CAUSE_SAMPLER_RESTART, /**< The sampler went away and came back. */
	GPURING_CAUSE_ERROR,	       /**< Any other failure; the sampler's log names it. */
};

struct gpuring_gpu {
	uint32_t index;	    /**< Its number in every output. */
	const char *driver; /**< "panfrost", "msm", ... */
	const char *model;  /**< "Mali-G52", "Adreno 630"; the driver's name if nothing better. */
	const char *device; /**< Its name in sysfs, such as "ff9a0000.gpu". */
	bool simulated;	    /**< A model, not hardware. Say so wherever its values are shown. */
};

struct gpuring_feed_info {
	size_t field_count;	/**< 0 if this GPU lacks the feed; `note` then says why. */
	uint64_t min_period_ns; /**< The shortest period that it grants. */
	bool intrusive;		/**< Sampling disturbs the GPU: start it only when asked to. */
	bool extensible;	/**< gpuring_reader_add() also takes countables not listed. */
	const char *note;	/**< What is missing or peculiar, and the remedy; or "". */
};

struct gpuring_field {
	const char *name;	 /**< Totals and constants in capitals, the rest in lower case. */
	const char *unit;	 /**< "cycles", "percent", "bytes/s", "Hz", "count", ... */
	const char *description; /**< One sentence; "" for none. */
	const char *group;	 /**< system, vertices, fragments, primitives, memory, compute. */
	const char *formula;	 /**< A metric's, over this feed's names and DT (seconds); or "". */
	const char *states;	 /**< A state's names, separated by spaces; or "". */
	double constant;	 /**< A constant's value. */
	uint32_t id;		 /**< Its Perfetto counter id: unique in the GPU, and stable. */
	enum gpuring_kind kind;
	bool by_default;  /**< Part of the default selection. */
	bool unconfirmed; /**< No vendor source confirms its formula or meaning. */
};

enum gpuring_sample_type {
	GPURING_SAMPLE_VALUES, /**< The GPU's values over the interval. */
	GPURING_SAMPLE_GAP,    /**< Nothing was measured in the interval; every value is NaN. */
	GPURING_SAMPLE_CLIENT, /**< One DRM client's values over the interval. */
	GPURING_SAMPLE_CGROUP, /**< One cgroup's values, clients that have left included. */
	GPURING_SAMPLE_END,    /**< Every client and cgroup of the interval has been given. */
};

/** Whose row a sample is. The texts come from other programs: escape them before showing them. */
struct gpuring_owner {
	uint64_t id;	    /**< Never reused while the sampler runs. */
	int32_t pid;	    /**< 0 for a cgroup. */
	const char *name;   /**< "" for a cgroup, or if unreadable. */
	const char *cgroup; /**< "" if unknown. */
	bool gone;	    /**< This is its last row. */
};

/** One interval. A reader's intervals follow each other with no hole and no overlap. */
struct gpuring_sample {
	enum gpuring_sample_type type;
	enum gpuring_cause cause; /**< The latest cause, if `unmeasured_ns` is not 0. */
	uint64_t ts_ns;		  /**< The end of the interval. */
	uint64_t dur_ns;
	uint64_t unmeasured_ns; /**< The part of `dur_ns` that the values do not cover. */
	uint64_t age_ns;	/**< How long before the call the interval ended. */
	uint64_t missed_ticks;	/**< Deadlines that the sampler was too late for. */
	uint64_t lost_records;	/**< Overwritten unread: costs time resolution, never a count. */
	const double *values;	/**< In the order of gpuring_reader_add(). NaN means unknown. */
	const struct gpuring_owner *owner; /**< For a client or a cgroup, else NULL. */
};

/** The socket used when `path` is NULL: $GPURING_SOCKET, else the system's. Returns `path` else. */
const char *gpuring_socket_path(const char *path);

/** A short fixed name for a cause, such as "gpu-reset". */
const char *gpuring_cause_name(enum gpuring_cause cause);

/**
 * Ask the sampler at `path` (NULL for the default) for its GPUs. Turns nothing on. Waits for at
 * most `timeout_ms`.
 *
 * Returns the number of GPUs; -ENOENT or -ECONNREFUSED if no sampler listens; -EACCES if the caller
 * is not in its group; -ETIMEDOUT; -EUSERS if it has too many clients; -EPROTO if it is of another
 * protocol version.
 */
int gpuring_list_open(const char *path, int timeout_ms, struct gpuring_list **list);

/** Free the list with its GPUs and fields. Close their readers first. Accepts NULL. */
void gpuring_list_close(struct gpuring_list *list);

/** The GPU at `position`, counting from 0, or NULL past the last. */
const struct gpuring_gpu *gpuring_list_get_gpu(const struct gpuring_list *list, size_t position);

const struct gpuring_feed_info *gpuring_gpu_get_feed(const struct gpuring_gpu *gpu,
						     enum gpuring_feed feed);

/** A feed's field at `position`, counting from 0, or NULL past the last. */
const struct gpuring_field *gpuring_gpu_get_field(const struct gpuring_gpu *gpu,
						  enum gpuring_feed feed, size_t position);

/** A feed's field of that exact name, or NULL. */
const struct gpuring_field *gpuring_gpu_find_field(const struct gpuring_gpu *gpu,
						   enum gpuring_feed feed, const char *name);

/** Make a reader with no fields, not yet started. -ENOTSUP if the GPU lacks the feed. */
int gpuring_reader_open(const struct gpuring_gpu *gpu, enum gpuring_feed feed,
			struct gpuring_reader **reader);

/**
 * Withdraw the reader's demand and free it. Accepts NULL. In a forked child it frees only the
 * child's copy; do nothing else with that copy while the parent has the reader.
 */
void gpuring_reader_close(struct gpuring_reader *reader);

/**
 * Add a field by name, before starting. On an extensible feed, an unlisted name in capitals is
 * taken for a hardware countable, which the sampler grants or refuses at the start.
 *
 * Returns the field's position in each sample's `values` (the same one if added twice); -ENOENT for
 * an unknown name; -E2BIG past 16 countables; -EBUSY once started.
 */
int gpuring_reader_add(struct gpuring_reader *reader, const char *name);

/** The field added at `position`, or NULL past the last. Valid until the reader is closed. */
const struct gpuring_field *gpuring_reader_get_field(const struct gpuring_reader *reader,
						     size_t position);

/**
 * Before starting: read the sampler's history, one sample a second, from at least `ago_ns` before
 * the start, or as far back as it goes. The start is refused with -ENODATA if it keeps none.
 */
void gpuring_reader_rewind(struct gpuring_reader *reader, uint64_t ago_ns);

#define GPURING_WAKE_DEFAULT UINT64_C(50000000)
#define GPURING_WAKE_NEVER UINT64_MAX

/**
 * Ask for a sample every `period_ns`. The descriptor becomes readable at most `wake_ns` after a
 * sample is ready, and sooner if the ring is half full. Never blocks.
 *
 * If the sampler is away, now or later, the reader attaches again by itself in the calls below, and
 * reports the break as a gap. Returns -EINVAL for a period of 0 or above a day, -EBUSY if started.
 */
int gpuring_reader_start(struct gpuring_reader *reader, uint64_t period_ns, uint64_t wake_ns);

/**
 * Ask for a sample now, so that the batch after the answer ends at this moment and not at the last
 * whole period. Never blocks. Returns -ENOTCONN while the sampler is away.
 */
int gpuring_reader_sync(struct gpuring_reader *reader);

/**
 * Wait for at most `timeout_ms` (0 only looks) for the answer to a start or a sync. After a start's
 * answer, counting has begun or a gap has; gpuring_reader_get_message() explains a gap or an error.
 *
 * Returns 0 once answered; -ETIMEDOUT; -ENOTCONN while the sampler is away; or its refusal: -ENODEV
 * (no such GPU now), -ENOENT (no such countable), -ENOSPC (it does not fit), -ENODATA, -EUSERS.
 */
int gpuring_reader_wait(struct gpuring_reader *reader, int timeout_ms);

/** The sampler's words on its last answer, with cause and remedy; "" if all is well. */
const char *gpuring_reader_get_message(const struct gpuring_reader *reader);

/** The period granted: the one asked for, or the feed's shortest. */
uint64_t gpuring_reader_get_period_ns(const struct gpuring_reader *reader);

/** Where the next interval begins: at first, the baseline. 0 until the start is answered. */
uint64_t gpuring_reader_get_position_ns(const struct gpuring_reader *reader);

/** A descriptor to poll for input; then call gpuring_reader_read(). It never changes. */
int gpuring_reader_get_fd(const struct gpuring_reader *reader);

/**
 * Clear the descriptor and begin a batch: all that is ready now. Never blocks.
 *
 * Returns 0, or an error as gpuring_reader_wait() does. With -ENOTCONN the batch still holds what
 * the sampler left behind; carry on polling.
 */
int gpuring_reader_read(struct gpuring_reader *reader);

/** The batch's next sample, or NULL at its end. Valid until the next call on this reader. */
const struct gpuring_sample *gpuring_reader_next(struct gpuring_reader *reader);

/**
 * One sample for all the time since the previous one, whatever the period: for a display that
 * redraws at its own pace. If nothing is new, the previous sample again with a greater `age_ns`.
 * NULL until there is one, and always on the processes feed.
 *
 * Makes no system call while the sampler is running, and needs no polling. Valid until the next
 * call on this reader.
 */
const struct gpuring_sample *gpuring_reader_latest(struct gpuring_reader *reader);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
