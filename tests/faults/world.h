/*
 * A board, a sampler and its clients in one thread, in simulated time. The sampler runs during
 * world_run(), and whenever the library waits for it.
 */
#pragma once

#include "base/array.h"
#include "base/clock.h"
#include "ring/gpuring.h"
#include "sim/model/state.h"
#include "tests/unit.h"

#include <limits.h>

/* No two steps of the sampler are closer. */
#define WORLD_STEP_NS (5 * NS_PER_US)

#define WORLD_TEST(name) cmocka_unit_test_teardown(name, world_remove)

struct world {
	char folder[sizeof("/tmp/gpuring-XXXXXX")];
	char socket[sizeof("/tmp/gpuring-XXXXXX/socket")];
	struct sim_board board;
	struct sim_gpu *gpu; /* the first */
	uint64_t history_ns; /* for the next sampler */
	int node_error;	     /* if not 0, what opening a render node gives */
	bool frozen;	     /* poll() waits in real time, as it must for real storage */

	/* Each may be NULL. */
	void (*on_change)(void); /* after time has moved, and after each step of the sampler */
	void (*on_turn)(void);	 /* the clients' turn, between the steps of world_run() */
};

extern struct world world;

/* A new board with no sampler. The seed also decides how late the sampler wakes each time. */
void world_create(const char *spec, uint32_t seed);
int world_remove(void **unused);

/* From 0 to `bound` - 1. */
uint64_t world_random(uint64_t bound);

/* Settings for the first GPU. */
[[gnu::format(printf, 1, 2)]]
void world_set(const char *format, ...);

/* Where the board keeps a path, or with "/..", a scratch file. Valid until the next call. */
[[gnu::format(printf, 1, 2)]]
const char *world_path(const char *format, ...);

void world_start_sampler(void);
void world_stop_sampler(void);

void world_run(uint64_t ns);

/* Time passes, and no program gets to run. */
void world_stall(uint64_t ns);

bool world_is_readable(int fd);
