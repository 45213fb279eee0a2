/* Writes a trace of known events to standard output, for test_perfetto_events.py. */
#include "base/array.h"
#include "exporter/output.h"
#include "exporter/sink.h"

#include <stdio.h>
#include <stdlib.h>

#define ARGUMENTS(list) .arguments = (list), .argument_count = ARRAY_SIZE(list)
#define GAME .pid = 40, .tid = 41, .process = "game"
#define HOSTILE "a\"b\nc\xff"
#define DISTINCT_NAMES 2000

static const struct event_argument pass[] = {
	{ "width", EVENT_UINT, .as_uint = 1920 },
	{ "offset", EVENT_INT, .as_int = -3 },
	{ "scale", EVENT_DOUBLE, .as_double = 0.5 },
	{ "label", EVENT_STRING, .as_string = "sky" },
};
static const struct event_argument frame[] = { { "cpu_ns", EVENT_UINT, .as_uint = 700 } };
static const struct event_argument counted[] = { { "ipc", EVENT_DOUBLE, .as_double = 1.5 } };
static const struct event_argument lost[] = { { "count", EVENT_UINT, .as_uint = 12 } };
static const struct event_argument hostile[] = { { HOSTILE, EVENT_STRING, .as_string = HOSTILE },
						 { "", EVENT_UINT, .as_uint = UINT64_MAX } };

/* As from a collector: late, out of order and overlapping. */
static const struct event *const events[] = {
	&(struct event){ EVENT_SLICE, 1400, 200, GAME, .track = "queue", .name = "blit" },
	&(struct event){ EVENT_SLICE, 1500, 500, GAME, .track = "queue", .name = "pass",
			 .submission_id = 8, ARGUMENTS(pass) },
	&(struct event){ EVENT_SLICE, 1900, 450, GAME, .track = "queue", .name = "overlap" },
	&(struct event){ EVENT_INSTANT, 1100, 0, GAME, .track = "queue", .name = "mark",
			 ARGUMENTS(pass) },
	&(struct event){ EVENT_FRAME, 2000, 1000, GAME, .track = "frames", .name = "frame",
			 ARGUMENTS(frame) },
	&(struct event){ EVENT_FRAME, 3000, 1000, GAME, .track = "frames", .name = "frame",
			 ARGUMENTS(frame) },
	/* A frame with no GPU time overtakes the one before, which waited for its own. */
	&(struct event){ EVENT_FRAME, 4500, 500, GAME, .track = "frames", .name = "frame" },
	&(struct event){ EVENT_FRAME, 4000, 1000, GAME, .track = "frames", .name = "frame" },
	&(struct event){ EVENT_THREAD, 1300, 300, GAME, .track = "render", .name = "running",
			 ARGUMENTS(counted) },
	&(struct event){ EVENT_THREAD, 1800, 100, GAME, .track = "render", .name = "running" },
	&(struct event){ EVENT_LOSS, 2500, 0, .process = "", .track = "", .name = "ring-full",
			 ARGUMENTS(lost) },
	&(struct event){ EVENT_SLICE, 10, 99999, .pid = 50, .process = HOSTILE, .track = HOSTILE,
			 .name = HOSTILE, ARGUMENTS(hostile) },
	&(struct event){ EVENT_INSTANT, UINT64_MAX, 0, .pid = 50, .process = HOSTILE, .track = "",
			 .name = HOSTILE, ARGUMENTS(hostile) },
};

int main(void)
{
	struct sink *sink;
	struct output *output =
		sink_open("-", false, &sink) ? nullptr : perfetto_output_open(sink, false);

	if (!output)
		return EXIT_FAILURE;
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		output->ops->event(output, events[i]);
	/* More names than the writer remembers, each used twice. */
	for (uint64_t i = 0; i < 2 * DISTINCT_NAMES; i++) {
		char name[32];

		snprintf(name, sizeof(name), "draw %u", (unsigned)(i % DISTINCT_NAMES));
		output->ops->event(output, &(struct event){ EVENT_SLICE, 5000 + i, 1, .pid = 60,
							    .process = "flood", .track = "queue",
							    .name = name });
	}
	return output->ops->close(output) ? EXIT_FAILURE : EXIT_SUCCESS;
}
