/* Feeds a summary from a live session. */
#pragma once

#include "cli/summary/summary.h"
#include "exporter/output.h"

/* It holds nothing to free, and the summary stays the caller's. */
struct summary_output {
	struct output output;
	struct summary *summary;
};

void summary_output_init(struct summary_output *output, struct summary *summary);
