/* The words of format 1, for its writer and its reader. */
#pragma once

#include "exporter/event.h"
#include "ring/gpuring.h"

static inline const char *json_kind_name(enum gpuring_kind kind)
{
	static const char *const names[] = { [GPURING_KIND_TOTAL] = "total",
					     [GPURING_KIND_LEVEL] = "level",
					     [GPURING_KIND_STATE] = "state",
					     [GPURING_KIND_METRIC] = "metric",
					     [GPURING_KIND_CONSTANT] = "constant" };

	return names[kind];
}

static inline const char *json_event_type(enum event_kind kind)
{
	static const char *const names[] = { [EVENT_SLICE] = "slice",
					     [EVENT_INSTANT] = "instant",
					     [EVENT_FRAME] = "frame",
					     [EVENT_THREAD] = "thread",
					     [EVENT_LOSS] = "loss" };

	return names[kind];
}
