#pragma once

#include "base/clock.h"
#include "exporter/event.h"

/* Reports that `count` events are missing, unless it is 0. */
static inline void event_report_loss(event_handler *handle, void *context, int32_t pid,
				     const char *process, const char *cause, uint64_t count)
{
	struct event_argument argument = { .name = "count", .type = EVENT_UINT, .as_uint = count };

	if (count)
		handle(context, &(struct event){ .kind = EVENT_LOSS,
						 .ts_ns = boottime_ns(),
						 .pid = pid,
						 .tid = pid,
						 .process = process,
						 .track = "",
						 .name = cause,
						 .arguments = &argument,
						 .argument_count = 1 });
}
