/* The usual Vulkan set-up: nothing here is about tracing, but for the extension. */
#include "vulkan_example.h"

#include <stdio.h>
#include <stdlib.h>

void check_result(VkResult result, const char *call)
{
	if (result >= VK_SUCCESS)
		return;
	fprintf(stderr, "trace-vulkan: %s failed with VkResult %d\n", call, result);
	exit(1);
}

static void choose_gpu(struct device *device)
{
	VkApplicationInfo application = { .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
					  .apiVersion = VK_API_VERSION_1_1 };
	VkInstanceCreateInfo instance = { .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
					  .pApplicationInfo = &application };
	VkQueueFamilyProperties family;
	uint32_t count = 1;

	CHECK(vkCreateInstance(&instance, nullptr, &device->instance));
	CHECK(vkEnumeratePhysicalDevices(device->instance, &count, &device->physical));
	check_result(count ? VK_SUCCESS : VK_ERROR_INCOMPATIBLE_DRIVER, "finding a GPU");
	vkGetPhysicalDeviceProperties(device->physical, &device->properties);
	vkGetPhysicalDeviceQueueFamilyProperties(device->physical, &count, &family);
	device->timestamp_bits = family.timestampValidBits;
	check_result(device->timestamp_bits ? VK_SUCCESS : VK_ERROR_FEATURE_NOT_PRESENT,
		     "finding timestamp queries");
}

void device_open(struct device *device)
{
	const char *extension = VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME;
	VkDeviceQueueCreateInfo queue = { .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
					  .queueCount = 1,
					  .pQueuePriorities = &(float){ 1 } };
	VkDeviceCreateInfo with_calibrated_timestamps = {
		.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
		.queueCreateInfoCount = 1,
		.pQueueCreateInfos = &queue,
		.enabledExtensionCount = 1,
		.ppEnabledExtensionNames = &extension,
	};
	VkCommandPoolCreateInfo pool = { .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
					 .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT };

	choose_gpu(device);
	CHECK(vkCreateDevice(device->physical, &with_calibrated_timestamps, nullptr,
			     &device->handle));
	CHECK(vkCreateCommandPool(device->handle, &pool, nullptr, &device->commands));
	vkGetDeviceQueue(device->handle, 0, 0, &device->queue);
	device->get_timestamps = (PFN_vkGetCalibratedTimestampsEXT)vkGetDeviceProcAddr(
		device->handle, "vkGetCalibratedTimestampsEXT");
}

void device_close(struct device *device)
{
	vkDestroyCommandPool(device->handle, device->commands, nullptr);
	vkDestroyDevice(device->handle, nullptr);
	vkDestroyInstance(device->instance, nullptr);
}

struct buffer buffer_create(const struct device *device, VkDeviceSize bytes,
			    VkMemoryPropertyFlags properties)
{
	VkBufferCreateInfo description = { .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
					   .size = bytes,
					   .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
						    VK_BUFFER_USAGE_TRANSFER_DST_BIT };
	VkMemoryAllocateInfo allocation = { .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO };
	VkPhysicalDeviceMemoryProperties memory;
	VkMemoryRequirements needs;
	struct buffer buffer;
	uint32_t type = 0;

	CHECK(vkCreateBuffer(device->handle, &description, nullptr, &buffer.handle));
	vkGetBufferMemoryRequirements(device->handle, buffer.handle, &needs);
	vkGetPhysicalDeviceMemoryProperties(device->physical, &memory);
	while (!(needs.memoryTypeBits >> type & 1) ||
	       (memory.memoryTypes[type].propertyFlags & properties) != properties)
		type++;
	allocation.allocationSize = needs.size;
	allocation.memoryTypeIndex = type;
	CHECK(vkAllocateMemory(device->handle, &allocation, nullptr, &buffer.memory));
	CHECK(vkBindBufferMemory(device->handle, buffer.handle, buffer.memory, 0));
	return buffer;
}

void buffer_destroy(const struct device *device, struct buffer buffer)
{
	vkDestroyBuffer(device->handle, buffer.handle, nullptr);
	vkFreeMemory(device->handle, buffer.memory, nullptr);
}
