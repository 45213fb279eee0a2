/* libgpuring-trace's callbacks for Vulkan. A busy engine would keep a pool of these objects. */
#include "vulkan_example.h"

#include <errno.h>
#include <stdlib.h>

/* Vulkan cannot copy into a query, so a clone's timestamps land in a buffer. */
struct timestamps {
	VkQueryPool queries;
	struct buffer buffer;
	uint64_t *copies;
	bool is_copy[];
};

static void *create_timestamps(void *user, uint32_t count)
{
	const struct device *device = user;
	struct timestamps *timestamps = calloc(1, sizeof(*timestamps) + count * sizeof(bool));
	VkQueryPoolCreateInfo pool = { .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
				       .queryType = VK_QUERY_TYPE_TIMESTAMP,
				       .queryCount = count };

	if (!timestamps)
		return nullptr;
	CHECK(vkCreateQueryPool(device->handle, &pool, nullptr, &timestamps->queries));
	timestamps->buffer = buffer_create(device, count * sizeof(uint64_t),
					   VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
						   VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
	CHECK(vkMapMemory(device->handle, timestamps->buffer.memory, 0, VK_WHOLE_SIZE, 0,
			  (void **)&timestamps->copies));
	return timestamps;
}

static void destroy_timestamps(void *user, void *storage)
{
	const struct device *device = user;
	struct timestamps *timestamps = storage;

	vkDestroyQueryPool(device->handle, timestamps->queries, nullptr);
	buffer_destroy(device, timestamps->buffer);
	free(timestamps);
}

/* Inside a render pass a query cannot be reset: reset the whole pool beforehand instead. */
static void record_timestamp([[maybe_unused]] void *user, void *commands, void *storage,
			     uint32_t index, bool end_of_pipe)
{
	const struct timestamps *timestamps = storage;

	vkCmdResetQueryPool(commands, timestamps->queries, index, 1);
	vkCmdWriteTimestamp(commands,
			    end_of_pipe ? VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT
					: VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
			    timestamps->queries, index);
}

static void copy_timestamps([[maybe_unused]] void *user, void *commands, void *source,
			    uint32_t from_index, void *destination, uint32_t to_index,
			    uint32_t count)
{
	const struct timestamps *from = source;
	struct timestamps *to = destination;
	VkMemoryBarrier for_host = { .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
				     .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
				     .dstAccessMask = VK_ACCESS_HOST_READ_BIT };

	vkCmdCopyQueryPoolResults(commands, from->queries, from_index, count, to->buffer.handle,
				  to_index * sizeof(uint64_t), sizeof(uint64_t),
				  VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
	vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT,
			     0, 1, &for_host, 0, nullptr, 0, nullptr);
	while (count--)
		to->is_copy[to_index++] = true;
}

static int read_timestamps(void *user, void *storage, uint32_t count, void *flush_data,
			   uint64_t *ticks)
{
	const struct device *device = user;
	const struct timestamps *timestamps = storage;
	VkResult result = vkGetFenceStatus(device->handle, *(VkFence *)flush_data);

	for (uint32_t i = 0; i < count && result == VK_SUCCESS; i++) {
		if (timestamps->is_copy[i])
			ticks[i] = timestamps->copies[i];
		else
			result = vkGetQueryPoolResults(device->handle, timestamps->queries, i, 1,
						       sizeof(*ticks), &ticks[i], sizeof(*ticks),
						       VK_QUERY_RESULT_64_BIT);
	}
	return result == VK_SUCCESS ? 0 : result == VK_NOT_READY ? -EAGAIN : -EIO;
}

// NOLINTNEXTLINE(readability-non-const-parameter): left alone, the library times the call
static int calibrate(void *user, uint64_t *ticks, [[maybe_unused]] uint64_t *boottime_ns)
{
	const struct device *device = user;
	VkCalibratedTimestampInfoEXT clock = {
		.sType = VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT,
		.timeDomain = VK_TIME_DOMAIN_DEVICE_EXT,
	};
	uint64_t deviation_ns;

	return device->get_timestamps(device->handle, 1, &clock, ticks, &deviation_ns) ? -EIO : 0;
}

struct gpuring_trace_queue_options timestamps_describe(struct device *device)
{
	return (struct gpuring_trace_queue_options){
		.size_bytes = sizeof(struct gpuring_trace_queue_options),
		.name = "vulkan",
		.user = device,
		.create_timestamps = create_timestamps,
		.destroy_timestamps = destroy_timestamps,
		.record_timestamp = record_timestamp,
		.copy_timestamps = copy_timestamps,
		.read_timestamps = read_timestamps,
		.calibrate = calibrate,
		.tick_ns = device->properties.limits.timestampPeriod,
		.tick_bits = device->timestamp_bits,
	};
}
