/* GPU time per frame from GL_EXT_disjoint_timer_query. No call here waits or raises a GL error. */
#pragma once

#include "trace/gpuring-trace.h"

#define GL_TIMER_SLOTS 8

/* The GLES headers are not needed to build the library. */
#define GL_TIME_ELAPSED_EXT 0x88BF
#define GL_GPU_DISJOINT_EXT 0x8FBB

struct gl_timer {
	gpuring_gl_loader *load;
	bool shared;
	enum {
		GL_TIMER_UNTRIED,
		GL_TIMER_MISSING,
		GL_TIMER_ELAPSED, /* the one that adds up the tiles of a tiler */
		GL_TIMER_TIMESTAMPS,
	} method;
	int timestamp_bits;
	uint32_t elapsed_queries[GL_TIMER_SLOTS];
	uint32_t timestamp_queries[2 * GL_TIMER_SLOTS];
	bool used_timestamps[GL_TIMER_SLOTS];
	bool running;
	struct {
		void (*get_integer)(uint32_t name, int *value);
		void (*generate)(int count, uint32_t *queries);
		void (*destroy)(int count, const uint32_t *queries);
		void (*begin)(uint32_t target, uint32_t query);
		void (*end)(uint32_t target);
		void (*stamp)(uint32_t query, uint32_t target);
		void (*get_target)(uint32_t target, uint32_t name, int *value);
		void (*get_flag)(uint32_t query, uint32_t name, uint32_t *value);
		void (*get_result)(uint32_t query, uint32_t name, uint64_t *value);
	} gl;
};

/* Looks for the extension on first use, and logs once if it is missing. */
bool gl_timer_is_usable(struct gl_timer *timer);

void gl_timer_begin(struct gl_timer *timer, size_t slot);

/* Whether the slot now holds a whole frame's query. */
bool gl_timer_end(struct gl_timer *timer, size_t slot);

/* Polls one query. */
bool gl_timer_poll(struct gl_timer *timer, size_t slot, uint64_t *gpu_ns);

/* Reads and clears the flag. */
bool gl_timer_take_disjoint(struct gl_timer *timer);

/* Gives up GL_TIME_ELAPSED_EXT, and with it the frame that is being timed. */
void gl_timer_share(struct gl_timer *timer);

void gl_timer_delete_queries(struct gl_timer *timer);
