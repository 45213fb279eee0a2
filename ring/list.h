/* What stands behind a struct gpuring_gpu. */
#pragma once

#include "ring/description.h"
#include "ring/protocol.h"

struct listed_feed {
	struct gpuring_feed_info info;
	struct gpuring_field *fields; /* filled at first use, as most clients want few feeds */
	atomic_bool filled;
	struct ring ring; /* mapped for the texts of its description */
};

struct listed_gpu {
	struct gpuring_gpu gpu;
	struct reply_gpu reply; /* holds the texts */
	const char *socket_path;
	struct listed_feed feeds[GPURING_FEED_COUNT];
};

static inline const struct listed_gpu *listed_gpu_of(const struct gpuring_gpu *gpu)
{
	return (const struct listed_gpu *)gpu;
}
