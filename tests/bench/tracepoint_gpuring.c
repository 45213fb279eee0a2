/*
 * As in a driver, recording a timestamp adds a command for the GPU. With BENCH_CPU_CLOCK set, the
 * CPU reads its own clock instead, as it does for LTTng.
 */
#include "base/clock.h"
#include "tests/bench/tracepoint_cost.h"

#include <gpuring-trace.h>
#include <stdlib.h>
#include <string.h>

#define GPURING_TRACE_VARIABLE "BENCH_TRACEPOINTS"
GPURING_TRACEPOINT(draw, 0, nullptr, (UINT, frame), (UINT, index), (DOUBLE, depth),
		   (STRING, label));

static struct gpuring_trace_queue *queue;
static struct gpuring_trace_batch *batch;
static volatile uint64_t stream[2 * TRACER_EVENTS_PER_CALL];

static void *create(void *, uint32_t count)
{
	return malloc(count * sizeof(uint64_t));
}

static void destroy(void *, void *timestamps)
{
	free(timestamps);
}

static void record_command(void *user, void *commands, void *timestamps, uint32_t index,
			   bool end_of_pipe)
{
	(void)user, (void)commands;
	stream[2 * index] = end_of_pipe;
	stream[2 * index + 1] = (uintptr_t)((uint64_t *)timestamps + index);
}

static int read_gpu_times(void *user, void *timestamps, uint32_t count, void *flush_data,
			  uint64_t *ticks)
{
	uint64_t now_ns = boottime_ns();

	(void)user, (void)timestamps, (void)flush_data;
	for (uint32_t i = 0; i < count; i++)
		ticks[i] = now_ns - count + i;
	return 0;
}

static void record_cpu_time(void *user, void *commands, void *timestamps, uint32_t index,
			    bool end_of_pipe)
{
	(void)user, (void)commands, (void)end_of_pipe;
	((uint64_t *)timestamps)[index] = boottime_ns();
}

static int read_cpu_times(void *user, void *timestamps, uint32_t count, void *flush_data,
			  uint64_t *ticks)
{
	(void)user, (void)flush_data;
	memcpy(ticks, timestamps, count * sizeof(*ticks));
	return 0;
}

void tracer_open(void)
{
	bool on_cpu = getenv("BENCH_CPU_CLOCK");
	struct gpuring_trace_queue_options options = {
		.size_bytes = sizeof(options),
		.name = "render",
		.create_timestamps = create,
		.destroy_timestamps = destroy,
		.record_timestamp = on_cpu ? record_cpu_time : record_command,
		.read_timestamps = on_cpu ? read_cpu_times : read_gpu_times
	};

	if (gpuring_trace_queue_open(&options, &queue) || gpuring_trace_batch_open(queue, &batch))
		abort();
}

void tracer_fire_only(uint64_t frame, const char *label)
{
	for (uint64_t index = 0; index < TRACER_EVENTS_PER_CALL; index++)
		trace_draw(batch, nullptr, frame, index, 0.5, label);
}

void tracer_fire(uint64_t frame, const char *label)
{
	tracer_fire_only(frame, label);
	gpuring_trace_queue_submit(queue, batch, (uint32_t)frame, nullptr);
	gpuring_trace_queue_process(queue);
}
