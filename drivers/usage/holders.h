/* Which descriptors of which processes are DRM nodes, kept up to date without walking them all. */
#pragma once

#include "drivers/usage/kept.h"

#include <stddef.h>
#include <stdint.h>

struct holder {
	int32_t pid;
	int32_t fd;
	int32_t minor;
	bool closed;
	uint64_t opened_after_ns; /* the last look that would have found it, or 0 */
	uint64_t client_id;	  /* at the last check of its node, or FDINFO_ABSENT */
	struct {
		struct kept_file comm, cgroup, fdinfo;
	} files; /* for the caller to read; closed when the holder goes */
};

struct holders {
	struct holder *items;
	size_t count;
	bool denied;   /* some process could not be looked into */
	bool unlisted; /* /proc leaves processes out, under hidepid or in a container */
};

/*
 * Points to every holder but the caller and its parent, until the next call. Any may have closed
 * its node since: put each that is read to holder_confirm().
 */
int holders_update(struct holders **holders);

/*
 * Whether it still has its node, given the id that its fdinfo has just shown, or FDINFO_ABSENT.
 * If not, the next update looks for where its client went.
 */
bool holder_confirm(struct holder *holder, uint64_t client_id);
