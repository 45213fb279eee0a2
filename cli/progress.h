/* Counts what passes into an output, and shows it on the terminal while it does. */
#pragma once

#include "drivers/probe.h"
#include "exporter/output.h"

struct progress {
	struct output output; /* give this to the session */
	struct output *inner;
	uint64_t samples;
	uint64_t frames;
	uint64_t events; /* other than frames */
	uint64_t losses;
	uint64_t first_ns;
	uint64_t last_ns;
	uint64_t unmeasured_ns[GPU_MAX * GPURING_FEED_COUNT]; /* of each stream */
	enum gpuring_cause cause;
	bool simulated;
	bool shown;
};

/* Closing `output` closes `inner`, and clears the terminal's line. */
void progress_init(struct progress *progress, struct output *inner);

/* With `aside`, at the right edge and with the cursor left alone for a command's own output. */
void progress_show(struct progress *progress, uint64_t elapsed_ns, bool aside);

/* The lines that end a recording. */
void progress_sum_up(const struct progress *progress, const char *path);
