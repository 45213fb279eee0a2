/* The GPUs that the sampler has seen. Each keeps its number until the sampler ends. */
#pragma once

#include "sampler/pump.h"

struct inventory_feed {
	struct pump *pump;    /* NULL if no source serves the feed; two feeds may share one */
	struct writer absent; /* then this ring says why */
	bool lacked_node;     /* the pump was opened while the render node could not be */
};

struct inventory {
	const struct source_host *host;
	uint64_t history_ns;
	uint64_t probed_ns;
	size_t count;
	struct gpu gpus[GPU_MAX];
	bool present[GPU_MAX];
	struct inventory_feed feeds[GPU_MAX][GPURING_FEED_COUNT];
};

/* Looks for GPUs that have come, gone or become usable, unless it has only just done so. */
void inventory_refresh(struct inventory *inventory);

/* The number of the GPU with this name in sysfs, or -ENODEV. */
int inventory_find(const struct inventory *inventory, const char *device);

/* The ring that describes a feed. */
int inventory_get_ring_fd(const struct inventory *inventory, size_t gpu, enum gpuring_feed feed);

void inventory_close(struct inventory *inventory);
