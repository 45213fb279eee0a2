#include "tests/trace/fake_gpu.h"

#include <stdlib.h>
#include <string.h>

int fake_gpu_live_storages;

static void *create_timestamps(void *, uint32_t count)
{
	uint64_t *timestamps = malloc(count * sizeof(*timestamps));

	for (uint32_t i = 0; timestamps && i < count; i++)
		timestamps[i] = GPURING_TRACE_SKIPPED;
	__atomic_add_fetch(&fake_gpu_live_storages, 1, __ATOMIC_RELAXED);
	return timestamps;
}

static void destroy_timestamps(void *, void *timestamps)
{
	__atomic_sub_fetch(&fake_gpu_live_storages, 1, __ATOMIC_RELAXED);
	free(timestamps);
}

static void record_timestamp(void *, void *list, void *timestamps, uint32_t index, bool end_of_pipe)
{
	struct fake_commands *commands = list;

	commands->list[commands->count++] =
		(struct fake_command){ (uint64_t *)timestamps + index, nullptr, end_of_pipe };
}

static void copy_timestamps(void *, void *list, void *from, uint32_t from_index, void *to,
			    uint32_t to_index, uint32_t count)
{
	struct fake_commands *commands = list;

	for (uint32_t i = 0; i < count; i++)
		commands->list[commands->count++] =
			(struct fake_command){ (uint64_t *)to + to_index + i,
					       (uint64_t *)from + from_index + i, false };
}

static int read_timestamps(void *, void *timestamps, uint32_t count, void *flush_data,
			   uint64_t *ticks)
{
	const struct fake_fence *fence = flush_data;

	memcpy(ticks, timestamps, count * sizeof(*ticks));
	return fence ? fence->status : 0;
}

static void release_flush_data(void *, void *flush_data)
{
	struct fake_fence *fence = flush_data;

	if (fence)
		fence->releases++;
}

struct gpuring_trace_queue_options fake_gpu_describe(void)
{
	return (struct gpuring_trace_queue_options){
		.size_bytes = sizeof(struct gpuring_trace_queue_options),
		.name = "fake",
		.create_timestamps = create_timestamps,
		.destroy_timestamps = destroy_timestamps,
		.record_timestamp = record_timestamp,
		.copy_timestamps = copy_timestamps,
		.read_timestamps = read_timestamps,
		.release_flush_data = release_flush_data,
	};
}

void fake_gpu_run(const struct fake_commands *commands, uint64_t ticks)
{
	for (size_t i = 0; i < commands->count; i++) {
		const struct fake_command *command = &commands->list[i];

		if (command->from) {
			*command->to = *command->from;
		} else {
			*command->to = ticks + (command->end_of_pipe ? FAKE_PIPE_DEPTH_NS : 0);
			ticks += FAKE_STEP_NS;
		}
	}
}
