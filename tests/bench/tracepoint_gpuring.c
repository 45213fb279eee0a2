/* A GPU would take the timestamps. Here the CPU pays for them, as it does with LTTng. */
#include "base/clock.h"
#include "tests/bench/tracepoint_cost.h"

#include <gpuring-trace.h>
#include <stdlib.h>
#include <string.h>

#define GPURING_TRACE_VARIABLE "BENCH_TRACEPOINTS"
GPURING_TRACEPOINT(draw, 0, NULL, (UINT, frame), (UINT, index), (DOUBLE, depth), (STRING, label));

static struct gpuring_trace_queue *queue;
static struct gpuring_trace_batch *batch;

static void *create(void *user, uint32_t count)
{
	(void)user;
	return malloc(count * sizeof(uint64_t));
}

static void destroy(void *user, void *timestamps)
{
	(void)user;
	free(timestamps);
}

static void record(void *user, void *commands, void *timestamps, uint32_t index, bool end_of_pipe)
{
	(void)user, (void)commands, (void)end_of_pipe;
	((uint64_t *)timestamps)[index] = boottime_ns();
}

static int read_back(void *user, void *timestamps, uint32_t count, void *flush_data,
		     uint64_t *ticks)
{
	(void)user, (void)flush_data;
	memcpy(ticks, timestamps, count * sizeof(*ticks));
	return 0;
}

void tracer_open(void)
{
	struct gpuring_trace_queue_options options = { .size_bytes = sizeof(options),
						       .name = "render",
						       .create_timestamps = create,
						       .destroy_timestamps = destroy,
						       .record_timestamp = record,
						       .read_timestamps = read_back };

	if (gpuring_trace_queue_open(&options, &queue) || gpuring_trace_batch_open(queue, &batch))
		abort();
}

void tracer_fire_only(uint64_t frame, const char *label)
{
	for (uint64_t index = 0; index < TRACER_EVENTS_PER_CALL; index++)
		trace_draw(batch, NULL, frame, index, 0.5, label);
}

void tracer_fire(uint64_t frame, const char *label)
{
	tracer_fire_only(frame, label);
	gpuring_trace_queue_submit(queue, batch, (uint32_t)frame, NULL);
	gpuring_trace_queue_process(queue);
}
