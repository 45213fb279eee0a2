/* Which descriptors of which processes are DRM nodes, kept up to date without walking them all. */
#pragma once

#include "drivers/probe.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct holder {
	int32_t pid;
	int32_t fd;
	int32_t minor;
	bool closed;
	uint64_t opened_after_ns; /* the last look that would have found it, or 0 */
	uint64_t client_id;	  /* at the last check of its node, or FDINFO_ABSENT */
};

struct holders {
	struct holder *items;
	size_t count;
	bool incomplete; /* some process could not be looked into */
};

/*
 * Points to every holder but the caller and its parent, until the next call. Those of `gpu` may be
 * closed: put each to holder_confirm(). The processes of a simulated /proc have no CPU time and
 * cause no events, so all of them are walked every time.
 */
int holders_update(const struct gpu *gpu, struct holders **holders);

bool holder_is_of(const struct holder *holder, const struct gpu *gpu);

/*
 * Whether it still has its node, given the id that its fdinfo has just shown, or FDINFO_ABSENT.
 * If not, the next update drops it and looks for where its client went.
 */
bool holder_confirm(struct holder *holder, uint64_t client_id);
