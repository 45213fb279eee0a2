/*
 * The two msm calls that need a capability. The keeper makes them for a less trusted process, so
 * they check their arguments, and that the descriptor is msm's. Errors are negative errnos.
 */
#pragma once

#include "catalog/adreno.h"

/* The kernel sets no floor, and samples on the thread that retires jobs. */
#define MSM_STREAM_MIN_PERIOD_NS 100000
/* The FIFO is one kmalloc(). */
#define MSM_STREAM_MAX_FIFO_SHIFT 20

/* Holds no pointer, so it can cross a socket. Groups go by their position in the catalog. */
struct msm_stream_request {
	uint64_t period_ns;
	uint32_t fifo_shift;
	uint32_t generation;
	uint8_t counts[ADRENO_MAX_GROUPS];
	uint8_t selectors[ADRENO_MAX_GROUPS][ADRENO_MAX_SLOTS];
};

/* Keeps the totals across process switches, and the core powered, until the last close of `fd`. */
int msm_set_sysprof(int fd);

/* Returns the stream's descriptor. With -E2BIG, each count is lowered to the free slots. */
int msm_open_stream(int fd, struct msm_stream_request *request);
