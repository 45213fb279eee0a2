/* A reader of one field in the world, which adds up what it is given. */
#pragma once

#include "tests/faults/world.h"

#define WATCHER_TIMEOUT_MS 5000

struct watcher {
	struct gpuring_list *list;
	struct gpuring_reader *reader;
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t unmeasured_ns;
	uint64_t lost_records;
	uint64_t intervals;
	uint64_t gone_clients;
	double total; /* without cgroups' rows; NaN once a measured value is unknown */
	double cgroups_total;
};

/* Adds the field. Starting is the caller's. */
struct watcher watcher_open(enum gpuring_feed feed, const char *field);

/* Starts it, and waits for the baseline. */
void watcher_start(struct watcher *watcher, uint64_t period_ns, uint64_t wake_ns);

/* Takes a batch, whose intervals must follow each other. */
void watcher_read(struct watcher *watcher);

/* Takes everything up to now, and closes the reader. */
void watcher_finish(struct watcher *watcher);
