/* Runs one source for as long as there is demand: when to sample, and recovering from failures. */
#pragma once

#include "sampler/demand.h"

struct pump {
	struct feeds feeds;
	struct demand demand;
	struct gpu gpu; /* its own copy, as a rebind can change the nodes */
	uint32_t history_feeds;
	uint32_t wanted_feeds;
	bool glancing;

	enum gpuring_cause cause; /* why it is not counting; none while it is */
	uint64_t retry_ns;
	uint64_t backoff_ns;
	uint64_t last_record_ns;
	uint64_t glance_ns;
	uint64_t history_due_ns;
	uint64_t wake_ns;   /* what the last step asked for */
	uint64_t asleep_ns; /* CLOCK_BOOTTIME less CLOCK_MONOTONIC */
	uint64_t logged_ns;
	enum gpuring_cause logged_cause;
	char message[SOURCE_TEXT_BYTES];

	pthread_t thread;
	bool has_thread;
	_Atomic bool quitting;
};

int pump_open(struct pump *pump, const struct source_ops *ops, const struct source_host *host,
	      const struct gpu *gpu, uint64_t history_ns);

/* Does all that is due. Returns the CLOCK_BOOTTIME at which to call again, or NEVER. */
uint64_t pump_step(struct pump *pump);

/* Starts the thread that calls pump_step(), unless it runs already. */
int pump_start(struct pump *pump);

/* Every subscriber must have left. */
void pump_close(struct pump *pump);
