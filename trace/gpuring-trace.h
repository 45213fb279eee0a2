/* SPDX-License-Identifier: MIT */
/*
 * libgpuring-trace: put an application's GPU work and frames on gpuring's timeline.
 *
 * Events go to the collector at $GPURING_EVENTS, else to the exporter's, and to the file
 * $GPURING_TRACE_FILE if that is set. Functions return zero or a count on success and a negative
 * errno on failure. The library starts no thread, and waits neither for the GPU nor for a
 * collector. It prints a line on standard error for a wrong variable or a missing GL extension.
 */
#ifndef GPURING_TRACE_H
#define GPURING_TRACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/** One GPU queue: a track on the timeline, and the submissions that are still to be read back. */
struct gpuring_trace_queue;

/** The tracepoints of one command buffer. Use a batch from one thread at a time. */
struct gpuring_trace_batch;

/** The frame timer of one GLES context. */
struct gpuring_frames;

/** An argument's value, in the member that its declared type names. */
union gpuring_trace_value {
	int64_t as_int;
	uint64_t as_uint;
	double as_double;
	const char *as_string;
};

/**
 * Writes the text that stands for an event's arguments in a text file, as snprintf() would. The
 * values are in the order declared: for a slice, the begin's and then the end's.
 */
typedef void gpuring_trace_formatter(char *text, size_t text_bytes,
				     const union gpuring_trace_value *values);

#define GPURING_TRACE_TOP_OF_PIPE 0U	/**< Stamped when the GPU reaches the tracepoint. */
#define GPURING_TRACE_END_OF_PIPE 1U	/**< Stamped when all earlier work has finished. */
#define GPURING_TRACE_OFF_BY_DEFAULT 2U /**< Recorded only if the variable switches it on. */

/**
 * GPURING_TRACEPOINT(name, flags, formatter, (TYPE, argument)...);
 *
 * Declares a tracepoint at file scope, in a header if several files use it, and these functions:
 *
 *     void trace_NAME(struct gpuring_trace_batch *batch, void *commands, arguments...);
 *     bool trace_NAME_enabled(void);
 *
 * `commands` is passed to record_timestamp(). A TYPE is INT, UINT, DOUBLE or STRING; an event has
 * at most 16 arguments. Strings are copied, up to 255 bytes. `formatter` may be NULL.
 *
 * First define GPURING_TRACE_VARIABLE as the name of the environment variable that switches the
 * tracepoints, as in "-blit,+render_pass"; "all" stands for every one.
 */
#define GPURING_TRACEPOINT(name, flags, ...)                                                       \
	GPURING_DECLARE_(trace_##name, #name, flags, NULL, __VA_ARGS__)

/** The same for trace_begin_NAME(), which opens a slice. */
#define GPURING_TRACE_BEGIN(name, flags, ...)                                                      \
	GPURING_DECLARE_(trace_begin_##name, #name, (flags) | GPURING_BEGINS_, NULL, __VA_ARGS__)

/**
 * The same for trace_end_NAME(), which closes the queue's latest open slice of that name, even one
 * of an earlier submission. It is switched with its begin, which must be declared first.
 */
#define GPURING_TRACE_END(name, flags, ...)                                                        \
	GPURING_DECLARE_(trace_end_##name, #name, flags, &gpuring_trace_begin_##name##_,           \
			 __VA_ARGS__);                                                             \
	GPURING_ASSERT_((int)gpuring_trace_begin_##name##_count_ +                                 \
					gpuring_trace_end_##name##_count_ <=                       \
				GPURING_TRACE_MAX_ARGUMENTS,                                       \
			"a slice has at most 16 arguments")

#define GPURING_TRACE_MAX_ARGUMENTS 16
#define GPURING_TRACE_NAME_BYTES 64

/** For read_timestamps(): the GPU skipped this tracepoint, so it is no event. */
#define GPURING_TRACE_SKIPPED UINT64_MAX

/**
 * How a queue reaches the GPU. Each callback gets `user` first, runs with no lock held on the
 * thread that called the library, and may fire tracepoints.
 */
struct gpuring_trace_queue_options {
	size_t size_bytes; /**< sizeof this struct, so that it can grow. */
	const char *name;  /**< The track's. Copied, up to 63 bytes. */
	void *user;

	/** Record even while nobody traces, for command buffers that are submitted much later. */
	bool instrument_always;

	/** Storage for `count` timestamps, or NULL. Destroyed once the GPU is done with it. */
	void *(*create_timestamps)(void *user, uint32_t count);
	void (*destroy_timestamps)(void *user, void *timestamps);

	/** Add to `commands` a command that writes the GPU's clock to one timestamp. */
	void (*record_timestamp)(void *user, void *commands, void *timestamps, uint32_t index,
				 bool end_of_pipe);

	/**
	 * Fetch the first `count` timestamps without waiting. Return 0, -EAGAIN while the
	 * submission is unfinished, or another error if they will never come.
	 */
	int (*read_timestamps)(void *user, void *timestamps, uint32_t count, void *flush_data,
			       uint64_t *ticks);

	/** For clones only: add to `commands` a copy that runs after the writes before it. */
	void (*copy_timestamps)(void *user, void *commands, void *from, uint32_t from_index,
				void *to, uint32_t to_index, uint32_t count);

	/** Optional: the library has finished with a submission. */
	void (*release_flush_data)(void *user, void *flush_data);

	/**
	 * Read the GPU's clock now; return 0 or an error. Also set `*boottime_ns` if the same
	 * moment is known on CLOCK_BOOTTIME; otherwise the library times the call. Without this
	 * callback, ticks are taken for CLOCK_BOOTTIME nanoseconds.
	 */
	int (*calibrate)(void *user, uint64_t *ticks, uint64_t *boottime_ns);
	double tick_ns;	    /**< With calibrate(): the nominal length of a tick, right to 1%. */
	uint32_t tick_bits; /**< With calibrate(): where the clock wraps; 0 means 64. */
};

/** Reads the variables and looks for a collector. -EINVAL if a needed option is missing. */
int gpuring_trace_queue_open(const struct gpuring_trace_queue_options *options,
			     struct gpuring_trace_queue **queue);

/**
 * Once the GPU is idle and the queue's batches are closed: report what is ready, count the rest as
 * lost, and free the queue. Accepts NULL.
 */
void gpuring_trace_queue_close(struct gpuring_trace_queue *queue);

/**
 * Call it just before the batch's commands go to the GPU, in the same order. The queue takes the
 * batch's tracepoints and leaves it empty; to submit a command buffer again, submit clones. The
 * batch may be of another queue with the same callbacks. `flush_data`, such as a fence, goes to
 * read_timestamps() and last to release_flush_data().
 *
 * Returns -ENOBUFS if 4096 submissions are waiting, or -ENOMEM. The events then count as lost, and
 * the batch and `flush_data` stay the caller's.
 */
int gpuring_trace_queue_submit(struct gpuring_trace_queue *queue, struct gpuring_trace_batch *batch,
			       uint32_t submission_id, void *flush_data);

/**
 * Report the submissions that have finished, and hear whether to start or stop tracing. Call it
 * about once a frame, traced or not, from any thread. Returns the number still waiting.
 */
int gpuring_trace_queue_process(struct gpuring_trace_queue *queue);

/** An empty batch. It costs no GPU memory until a tracepoint is recorded. */
int gpuring_trace_batch_open(struct gpuring_trace_queue *queue, struct gpuring_trace_batch **batch);

/** Free a batch whose commands the GPU will not run again, except for clones. Accepts NULL. */
void gpuring_trace_batch_close(struct gpuring_trace_batch *batch);

/** Empty a batch, as when its command buffer is reset. */
void gpuring_trace_batch_reset(struct gpuring_trace_batch *batch);

/** The number of tracepoints recorded so far: a position, for marking a range. */
uint32_t gpuring_trace_batch_get_position(const struct gpuring_trace_batch *batch);

/**
 * Append to `batch` the tracepoints of `from` (which may be `batch`) from position `begin` up to
 * `end`, with their arguments and with timestamps of their own. The copy of the timestamps is added
 * to `commands`, which must run after this replay of the range and before the next. The clone may
 * outlive `from`.
 *
 * Returns -ERANGE, -ENOTSUP without copy_timestamps(), or -ENOMEM.
 */
int gpuring_trace_batch_clone(struct gpuring_trace_batch *batch, void *commands,
			      const struct gpuring_trace_batch *from, uint32_t begin, uint32_t end);

/** Report nothing for a range, such as one that has been cloned for each tile. Or -ERANGE. */
int gpuring_trace_batch_discard(struct gpuring_trace_batch *batch, uint32_t begin, uint32_t end);

/** eglGetProcAddress(), or the like. It must also find core functions. */
typedef void (*gpuring_gl_function)(void);
typedef gpuring_gl_function gpuring_gl_loader(const char *name);

/**
 * A timer for one GLES context. It makes no GL call yet, and none while nobody traces. Say whether
 * the application has timer queries of its own: see gpuring_frames_share().
 */
int gpuring_frames_open(gpuring_gl_loader *load, bool share_queries,
			struct gpuring_frames **frames);

/**
 * End a frame and begin the next, around swap(data), which must present it. The context must be
 * current. A frame is reported once its GPU time is known, a few calls later.
 */
void gpuring_frames_swap(struct gpuring_frames *frames, void (*swap)(void *data), void *data);

/**
 * Report the frames that are left, and free the timer. Unless the context is current, no GL call
 * is made and the timer's queries last as long as the context. Accepts NULL.
 */
void gpuring_frames_close(struct gpuring_frames *frames, bool context_is_current);

/**
 * Leave GL_TIME_ELAPSED_EXT to the application from now on, since only one such query can be
 * active. The timer then uses pairs of timestamps, which some drivers lack. The context must be
 * current.
 */
void gpuring_frames_share(struct gpuring_frames *frames);

/** Use this for GL_GPU_DISJOINT_EXT, which reading clears, so that both readers see it set. */
bool gpuring_frames_read_disjoint(struct gpuring_frames *frames);

/* The rest serves the macros above. */

struct gpuring_tracepoint {
	uint32_t enabled;
	uint32_t flags;
	const char *variable;
	const char *names; /* its own, then each argument's after a type letter; padded to words */
	const char *types;
	uint32_t names_words;
	uint32_t users;
	gpuring_trace_formatter *formatter;
	const struct gpuring_tracepoint *begin;
	struct gpuring_tracepoint *next;
};

void gpuring_tracepoint_register(struct gpuring_tracepoint *tracepoint);
void gpuring_tracepoint_unregister(struct gpuring_tracepoint *tracepoint);
void gpuring_tracepoint_record(const struct gpuring_tracepoint *tracepoint,
			       struct gpuring_trace_batch *batch, void *commands,
			       const union gpuring_trace_value *values);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#define GPURING_ASSERT_ static_assert
#else
#define GPURING_ASSERT_ _Static_assert
#endif

/* clang-format off */
#define GPURING_BEGINS_ 0x100U

#define GPURING_TYPE_INT int64_t
#define GPURING_TYPE_UINT uint64_t
#define GPURING_TYPE_DOUBLE double
#define GPURING_TYPE_STRING const char *
#define GPURING_MEMBER_INT as_int
#define GPURING_MEMBER_UINT as_uint
#define GPURING_MEMBER_DOUBLE as_double
#define GPURING_MEMBER_STRING as_string
#define GPURING_LETTER_INT "i"
#define GPURING_LETTER_UINT "u"
#define GPURING_LETTER_DOUBLE "d"
#define GPURING_LETTER_STRING "s"

#define GPURING_PARAMETER_(type, name) , GPURING_TYPE_##type name
#define GPURING_LETTER_(type, name) GPURING_LETTER_##type
#define GPURING_NAME_(type, name) GPURING_LETTER_##type #name "\0"
#define GPURING_STORE_(type, name) \
	GPURING_ASSERT_(sizeof(#name) <= GPURING_TRACE_NAME_BYTES, "the name is too long"); \
	(gpuring_next_++)->GPURING_MEMBER_##type = name;

/* Applies `m` to each argument after the first. */
#define GPURING_EACH_(m, ...) GPURING_PICK_(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, \
					    5, 4, 3, 2, 1, 0, ~)(m, __VA_ARGS__)
#define GPURING_PICK_(x, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, count, ...) \
	GPURING_EACH_##count
#define GPURING_EACH_0(m, x)
#define GPURING_EACH_1(m, x, a) m a
#define GPURING_EACH_2(m, x, a, ...) m a GPURING_EACH_1(m, x, __VA_ARGS__)
#define GPURING_EACH_3(m, x, a, ...) m a GPURING_EACH_2(m, x, __VA_ARGS__)
#define GPURING_EACH_4(m, x, a, ...) m a GPURING_EACH_3(m, x, __VA_ARGS__)
#define GPURING_EACH_5(m, x, a, ...) m a GPURING_EACH_4(m, x, __VA_ARGS__)
#define GPURING_EACH_6(m, x, a, ...) m a GPURING_EACH_5(m, x, __VA_ARGS__)
#define GPURING_EACH_7(m, x, a, ...) m a GPURING_EACH_6(m, x, __VA_ARGS__)
#define GPURING_EACH_8(m, x, a, ...) m a GPURING_EACH_7(m, x, __VA_ARGS__)
#define GPURING_EACH_9(m, x, a, ...) m a GPURING_EACH_8(m, x, __VA_ARGS__)
#define GPURING_EACH_10(m, x, a, ...) m a GPURING_EACH_9(m, x, __VA_ARGS__)
#define GPURING_EACH_11(m, x, a, ...) m a GPURING_EACH_10(m, x, __VA_ARGS__)
#define GPURING_EACH_12(m, x, a, ...) m a GPURING_EACH_11(m, x, __VA_ARGS__)
#define GPURING_EACH_13(m, x, a, ...) m a GPURING_EACH_12(m, x, __VA_ARGS__)
#define GPURING_EACH_14(m, x, a, ...) m a GPURING_EACH_13(m, x, __VA_ARGS__)
#define GPURING_EACH_15(m, x, a, ...) m a GPURING_EACH_14(m, x, __VA_ARGS__)
#define GPURING_EACH_16(m, x, a, ...) m a GPURING_EACH_15(m, x, __VA_ARGS__)
#define GPURING_FIRST_(x, ...) x
#define GPURING_NAMES_(name, ...) name "\0" GPURING_EACH_(GPURING_NAME_, __VA_ARGS__)

/* The object is weak, so that all files of a program or a library share one. */
#define GPURING_DECLARE_(call, name, flags, begin, ...) \
	enum { gpuring_##call##_count_ = sizeof("" GPURING_EACH_(GPURING_LETTER_, __VA_ARGS__)) - 1 }; \
	__attribute__((weak, visibility("hidden"))) struct gpuring_tracepoint gpuring_##call##_ = { \
		0, flags, GPURING_TRACE_VARIABLE, GPURING_NAMES_(name, __VA_ARGS__) "\0\0\0\0\0\0\0", \
		"" GPURING_EACH_(GPURING_LETTER_, __VA_ARGS__), \
		(sizeof(GPURING_NAMES_(name, __VA_ARGS__)) + 7) / 8, 0, \
		GPURING_FIRST_(__VA_ARGS__, ~), begin, NULL }; \
	__attribute__((constructor)) static void gpuring_##call##_load_(void) \
	{ \
		gpuring_tracepoint_register(&gpuring_##call##_); \
	} \
	__attribute__((destructor)) static void gpuring_##call##_unload_(void) \
	{ \
		gpuring_tracepoint_unregister(&gpuring_##call##_); \
	} \
	__attribute__((unused)) static inline bool call##_enabled(void) \
	{ \
		return __atomic_load_n(&gpuring_##call##_.enabled, __ATOMIC_RELAXED) != 0; \
	} \
	__attribute__((unused, always_inline)) static inline void call( \
		struct gpuring_trace_batch *gpuring_batch_, \
		void *gpuring_commands_ GPURING_EACH_(GPURING_PARAMETER_, __VA_ARGS__)) \
	{ \
		if (__builtin_expect(call##_enabled(), 0)) { \
			union gpuring_trace_value gpuring_values_[gpuring_##call##_count_ + 1]; \
			union gpuring_trace_value *gpuring_next_ = gpuring_values_; \
			GPURING_EACH_(GPURING_STORE_, __VA_ARGS__) \
			gpuring_next_->as_uint = 0; \
			gpuring_tracepoint_record(&gpuring_##call##_, gpuring_batch_, \
						  gpuring_commands_, gpuring_values_); \
		} \
	} \
	GPURING_ASSERT_(sizeof(name) <= GPURING_TRACE_NAME_BYTES, "the name is too long")
/* clang-format on */

#endif
