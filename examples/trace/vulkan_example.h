#pragma once

#include <gpuring-trace.h>
#include <vulkan/vulkan.h>

struct device {
	VkInstance instance;
	VkPhysicalDevice physical;
	VkPhysicalDeviceProperties properties;
	VkDevice handle;
	VkQueue queue;
	VkCommandPool commands;
	uint32_t timestamp_bits;
	PFN_vkGetCalibratedTimestampsEXT get_timestamps;
};

struct buffer {
	VkBuffer handle;
	VkDeviceMemory memory;
};

/* Exits unless the call succeeds. */
#define CHECK(call) check_result(call, #call)
void check_result(VkResult result, const char *call);

void device_open(struct device *device);
void device_close(struct device *device);
struct buffer buffer_create(const struct device *device, VkDeviceSize bytes,
			    VkMemoryPropertyFlags properties);
void buffer_destroy(const struct device *device, struct buffer buffer);

/* Callbacks on timestamp queries. Commands are a VkCommandBuffer, and flush data a VkFence *. */
struct gpuring_trace_queue_options timestamps_describe(struct device *device);
