/* The facts of a board that never change. Plain bytes: they are copied into the shared state. */
#pragma once

#include <stdint.h>

#define CLOCK_STEP_MAX 8
#define HZ_PER_MHZ UINT64_C(1'000'000)
#define CLOCK_MIN_HZ 1e6
#define CLOCK_MAX_HZ 1e10

#define LINUX(major, minor) ((major) * 100 + (minor))
#define LINUX_MAJOR(kernel) ((kernel) / 100)
#define LINUX_MINOR(kernel) ((kernel) % 100)

enum sim_driver {
	SIM_PANFROST,
	SIM_MSM,
	SIM_PANTHOR,
	SIM_V3D,
	SIM_LIMA,
	SIM_KBASE,
	SIM_KGSL,
	SIM_DRIVER_COUNT,
};

struct sim_driver_names {
	const char *drm;      /* in DRM_IOCTL_VERSION and fdinfo; NULL for a vendor's driver */
	const char *platform; /* under /sys/bus/platform/drivers */
};

extern const struct sim_driver_names sim_driver_names[SIM_DRIVER_COUNT];

struct sim_hardware {
	enum sim_driver driver;
	uint32_t kernel;
	char device[64]; /* below /sys/devices/platform */
	char compatible[64];
	char display[64]; /* the display controller's device, or "" */
	char display_driver[24];
	char zone[24];				 /* the thermal zone's type, or "" */
	uint64_t clock_steps_hz[CLOCK_STEP_MAX]; /* ascending, then zeros */
	char governor[24];			 /* "" for the usual one */
	bool no_devfreq;

	/* Mali */
	uint32_t product_id;
	uint64_t shader_present;
	uint32_t l2_present;
	uint32_t mem_features;
	uint32_t l2_features;

	/* Adreno */
	uint64_t chip_id;
	uint32_t gpu_id;
	uint32_t gmem_bytes;
};

static inline uint32_t clock_step_count(const struct sim_hardware *hardware)
{
	uint32_t count = 1;

	while (count < CLOCK_STEP_MAX && hardware->clock_steps_hz[count])
		count++;
	return count;
}
