/* Which descriptors of which processes are DRM nodes, kept up to date without walking them all. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct holder {
	int32_t pid;
	int32_t fd;
	int32_t minor;
	uint64_t opened_after_ns; /* the last look that would have found it, or 0 */
};

struct holders {
	struct holder *items;
	size_t count;
	bool incomplete; /* some process could not be looked into */
};

/*
 * Points to every holder but the caller and its parent, until the next call. The processes of a
 * `simulated` /proc have no CPU time and cause no events, so all of them are walked every time.
 */
int holders_update(bool simulated, const struct holders **holders);
