/* The part of a summary that comes from events: frames, tracepoints, threads and losses. */
#pragma once

#include "cli/summary/summary.h"

void application_add_event(struct summary *summary, const struct event *event);

/* Sorts the rosters, and fills in `results`. */
void application_settle(struct summary *summary);
