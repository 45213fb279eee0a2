/* The tracepoints of a command buffer, with their values and their timestamps' storage. */
#pragma once

#include "trace/record.h"

#include <stdatomic.h>

#define CHUNK_TIMESTAMPS 128

/* The caller's storage. A clone shares it with the original, since the GPU copies from it. */
struct chunk {
	_Atomic uint32_t references;
	void *timestamps;
	void *user;
	void (*destroy)(void *user, void *timestamps);
};

struct chunks {
	struct chunk **items;
	size_t count;
};

struct entry {
	const struct gpuring_tracepoint *tracepoint; /* NULL if discarded */
	uint32_t first_word;
	uint32_t word_count;
};

/* Entry n has timestamp n % CHUNK_TIMESTAMPS of chunk n / CHUNK_TIMESTAMPS. */
struct recording {
	struct entry *entries;
	uint64_t *words;
	uint32_t entry_count;
	uint32_t word_count;
	uint32_t word_capacity;
	uint32_t dropped;
	struct chunks chunks;
	struct chunks sources;
};

struct gpuring_trace_batch {
	const struct gpuring_trace_queue_options *options;
	struct recording recording;
	bool growing;
};

/* Leaves it empty. */
void recording_release(struct recording *recording);
