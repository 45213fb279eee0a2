/*
 * Tracepoints on Vulkan. Each frame runs a command buffer that was recorded once, and a fresh one.
 *
 *     gpuring record -o vulkan.pftrace -- trace-vulkan [FRAMES]
 */
#include "vulkan_example.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define BUFFER_BYTES (8U << 20)
#define FRAMES_IN_FLIGHT 2

static void format_fill(char *text, size_t text_bytes, const union gpuring_trace_value *values)
{
	snprintf(text, text_bytes, "with %#" PRIx64, values[0].as_uint);
}

#define GPURING_TRACE_VARIABLE "VULKAN_TRACEPOINTS"
GPURING_TRACE_BEGIN(copy, GPURING_TRACE_TOP_OF_PIPE, nullptr, (UINT, bytes));
GPURING_TRACE_END(copy, GPURING_TRACE_END_OF_PIPE, nullptr);
GPURING_TRACE_BEGIN(fill, GPURING_TRACE_TOP_OF_PIPE, format_fill, (UINT, pattern));
GPURING_TRACE_END(fill, GPURING_TRACE_END_OF_PIPE, nullptr);
GPURING_TRACEPOINT(barrier, GPURING_TRACE_END_OF_PIPE | GPURING_TRACE_OFF_BY_DEFAULT, nullptr);

struct commands {
	VkCommandBuffer buffer;
	struct gpuring_trace_batch *batch;
	VkFence fence;
};

static struct device device;
static struct gpuring_trace_queue *queue;
static struct buffer source;
static struct buffer destination;

static void open_commands(struct commands *commands)
{
	VkCommandBufferAllocateInfo buffer = {
		.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
		.commandPool = device.commands,
		.commandBufferCount = 1
	};
	VkFenceCreateInfo fence = { .sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO,
				    .flags = VK_FENCE_CREATE_SIGNALED_BIT };

	CHECK(vkAllocateCommandBuffers(device.handle, &buffer, &commands->buffer));
	CHECK(vkCreateFence(device.handle, &fence, nullptr, &commands->fence));
	CHECK(gpuring_trace_batch_open(queue, &commands->batch));
}

static void close_commands(const struct commands *commands)
{
	gpuring_trace_batch_close(commands->batch);
	vkDestroyFence(device.handle, commands->fence, nullptr);
}

static void begin(const struct commands *commands, VkCommandBufferUsageFlags usage)
{
	VkCommandBufferBeginInfo info = { .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
					  .flags = usage };

	CHECK(vkBeginCommandBuffer(commands->buffer, &info));
}

static void end(const struct commands *commands)
{
	VkMemoryBarrier writes = { .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
				   .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
				   .dstAccessMask =
					   VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT };

	vkCmdPipelineBarrier(commands->buffer, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
			     VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1, &writes, 0, nullptr, 0,
			     nullptr);
	trace_barrier(commands->batch, commands->buffer);
	CHECK(vkEndCommandBuffer(commands->buffer));
}

static void record_copy(const struct commands *commands)
{
	begin(commands, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
	trace_begin_copy(commands->batch, commands->buffer, BUFFER_BYTES);
	vkCmdCopyBuffer(commands->buffer, source.handle, destination.handle, 1,
			&(VkBufferCopy){ .size = BUFFER_BYTES });
	trace_end_copy(commands->batch, commands->buffer);
	end(commands);
}

static void run_frame(const struct commands *reused, struct commands *fresh, uint32_t number)
{
	VkCommandBuffer buffers[] = { reused->buffer, fresh->buffer };
	VkSubmitInfo submission = { .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
				    .commandBufferCount = 2,
				    .pCommandBuffers = buffers };

	CHECK(vkWaitForFences(device.handle, 1, &fresh->fence, VK_TRUE, UINT64_MAX));
	gpuring_trace_queue_process(queue);
	CHECK(vkResetFences(device.handle, 1, &fresh->fence));

	begin(fresh, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
	gpuring_trace_batch_clone(fresh->batch, fresh->buffer, reused->batch, 0,
				  gpuring_trace_batch_get_position(reused->batch));
	trace_begin_fill(fresh->batch, fresh->buffer, number);
	vkCmdFillBuffer(fresh->buffer, source.handle, 0, BUFFER_BYTES, number);
	trace_end_fill(fresh->batch, fresh->buffer);
	end(fresh);

	CHECK(gpuring_trace_queue_submit(queue, fresh->batch, number, &fresh->fence));
	CHECK(vkQueueSubmit(device.queue, 1, &submission, fresh->fence));
}

int main(int argc, char **argv)
{
	unsigned long frame_count = argc > 1 ? strtoul(argv[1], nullptr, 10) : 120;
	struct commands fresh[FRAMES_IN_FLIGHT];
	struct commands reused;

	device_open(&device);
	source = buffer_create(&device, BUFFER_BYTES, 0);
	destination = buffer_create(&device, BUFFER_BYTES, 0);

	struct gpuring_trace_queue_options options = timestamps_describe(&device);
	options.instrument_always = true; /* a trace may start long after record_copy() */
	CHECK(gpuring_trace_queue_open(&options, &queue));
	open_commands(&reused);
	for (size_t i = 0; i < FRAMES_IN_FLIGHT; i++)
		open_commands(&fresh[i]);

	record_copy(&reused);
	for (uint32_t number = 0; number < frame_count; number++)
		run_frame(&reused, &fresh[number % FRAMES_IN_FLIGHT], number);
	CHECK(vkDeviceWaitIdle(device.handle));
	gpuring_trace_queue_process(queue);
	printf("%lu frames on %s\n", frame_count, device.properties.deviceName);

	close_commands(&reused);
	for (size_t i = 0; i < FRAMES_IN_FLIGHT; i++)
		close_commands(&fresh[i]);
	gpuring_trace_queue_close(queue);
	buffer_destroy(&device, source);
	buffer_destroy(&device, destination);
	device_close(&device);
	return 0;
}
