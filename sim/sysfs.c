/* A board's /sys and /dev. */
#include "sim/model/live.h"
#include "sim/tree.h"

#include <inttypes.h>
#include <string.h>

#define READ_ONLY 0444
#define OWNER_WRITES 0644
#define OWNER_ONLY 0600
#define MISC_MAJOR 10
#define KBASE_MINOR 58
#define KGSL_MAJOR 237

static const char *last_part(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static struct tree_text device_folder(const char *device)
{
	return tree_format("sys/devices/platform/%s", device);
}

static void live_file(struct tree *tree, const char *folder, const char *name, mode_t mode,
		      uint32_t index)
{
	tree_file(tree, folder, name, mode, TREE_TEXT(LIVE_MARK "%s %u", last_part(name), index));
}

static void describe_platform_device(struct tree *tree, const char *device, const char *driver,
				     const char *compatible)
{
	struct tree_text folder = device_folder(device);

	tree_file(tree, folder.text, "uevent", OWNER_WRITES,
		  TREE_TEXT("DRIVER=%s\nOF_FULLNAME=/%s\nOF_COMPATIBLE_0=%s\nOF_COMPATIBLE_N=1",
			    driver, device, compatible));
	tree_link_within(tree, folder.text, "subsystem", "sys/bus/platform");
	tree_link_within(tree, "sys/bus/platform/devices", last_part(device), folder.text);
}

static void describe_driver_links(struct tree *tree, const char *device, const char *driver)
{
	struct tree_text driver_folder = tree_format("sys/bus/platform/drivers/%s", driver);

	tree_link_within(tree, driver_folder.text, last_part(device), device_folder(device).text);
	tree_link_within(tree, device_folder(device).text, "driver", driver_folder.text);
}

/* The folder that sysfs keeps for something of a class that belongs to `device`. */
static struct tree_text describe_class(struct tree *tree, const char *device, const char *class,
				       const char *name)
{
	struct tree_text folder = tree_format("%s/%s/%s", device_folder(device).text, class, name);

	tree_link_within(tree, folder.text, "device", device_folder(device).text);
	tree_link_within(tree, TREE_TEXT("sys/class/%s", class), name, folder.text);
	return folder;
}

static void describe_drm_node(struct tree *tree, const char *device, int minor)
{
	if (minor == NO_NODE)
		return;

	struct tree_text name =
		tree_format("%s%d", minor >= FIRST_RENDER_MINOR ? "renderD" : "card", minor);
	struct tree_text number = tree_format("%d:%d", DRM_NODE_MAJOR, minor);
	struct tree_text folder = describe_class(tree, device, "drm", name.text);

	tree_file(tree, folder.text, "dev", READ_ONLY, number.text);
	tree_file(tree, folder.text, "uevent", OWNER_WRITES,
		  TREE_TEXT("MAJOR=%d\nMINOR=%d\nDEVNAME=dri/%s\nDEVTYPE=drm_minor", DRM_NODE_MAJOR,
			    minor, name.text));
	tree_link_within(tree, "sys/dev/char", number.text, folder.text);
	tree_node(tree, "dev/dri", name.text, DRM_NODE_MAJOR, minor);
}

static struct tree_text zone_folder(uint32_t index)
{
	return tree_format("sys/devices/virtual/thermal/thermal_zone%u", index);
}

static void describe_thermal(struct tree *tree, const char *folder, const char *type)
{
	tree_file(tree, folder, "type", READ_ONLY, type);
	tree_link_within(tree, "sys/class/thermal", last_part(folder), folder);
}

/* The CPU's zone and cooling device come first, and are not the GPU's. */
static void describe_cpu_heat(struct tree *tree)
{
	static const char cooler[] = "sys/devices/virtual/thermal/cooling_device0";

	describe_thermal(tree, zone_folder(0).text, "cpu-thermal");
	tree_file(tree, zone_folder(0).text, "temp", READ_ONLY, "47000");
	describe_thermal(tree, cooler, "cpufreq-cpu0");
	tree_file(tree, cooler, "cur_state", OWNER_WRITES, "0");
	tree_link_within(tree, zone_folder(0).text, "cdev0", cooler);
}

void sysfs_describe_device(struct tree *tree, const struct sim_gpu *gpu, uint32_t index)
{
	const struct sim_hardware *hardware = &gpu->hardware;
	struct tree_text folder = device_folder(hardware->device);

	tree_file(tree, "sys", "gpuring-simulated", READ_ONLY, "1");
	describe_platform_device(tree, hardware->device,
				 sim_driver_names[hardware->driver].platform, hardware->compatible);
	tree_file(tree, folder.text, "power/control", OWNER_WRITES, "auto");
	live_file(tree, folder.text, "power/runtime_status", READ_ONLY, index);
	live_file(tree, folder.text, "power/runtime_active_time", READ_ONLY, index);
	describe_cpu_heat(tree);
	if (hardware->zone[0]) {
		describe_thermal(tree, zone_folder(index + 1).text, hardware->zone);
		live_file(tree, zone_folder(index + 1).text, "temp", READ_ONLY, index);
	}
	if (hardware->display[0]) {
		describe_platform_device(tree, hardware->display, hardware->display_driver,
					 "display-controller");
		describe_driver_links(tree, hardware->display, hardware->display_driver);
		describe_drm_node(tree, hardware->display, gpu->display_minor);
	}
}

void sysfs_describe_module(struct tree *tree, const struct sim_gpu *gpu, uint32_t index)
{
	if (gpu->hardware.driver == SIM_PANFROST)
		live_file(tree, "sys/module/panfrost/parameters", "unstable_ioctls", OWNER_ONLY,
			  index);
}

static void describe_devfreq(struct tree *tree, const struct sim_hardware *hardware, uint32_t index)
{
	const char *name = last_part(hardware->device);
	struct tree_text folder = describe_class(tree, hardware->device, "devfreq", name);
	struct tree_text steps = tree_format("%" PRIu64, hardware->clock_steps_hz[0]);

	tree_file(tree, folder.text, "min_freq", OWNER_WRITES, steps.text);
	for (uint32_t i = 1; i < clock_step_count(hardware); i++)
		steps = tree_format("%s %" PRIu64, steps.text, hardware->clock_steps_hz[i]);
	tree_file(tree, folder.text, "available_frequencies", READ_ONLY, steps.text);
	live_file(tree, folder.text, "cur_freq", READ_ONLY, index);
	live_file(tree, folder.text, "max_freq", OWNER_WRITES, index);
	tree_file(tree, folder.text, "governor", OWNER_WRITES,
		  hardware->governor[0] ? hardware->governor : "simple_ondemand");
	tree_file(tree, folder.text, "available_governors", READ_ONLY,
		  "userspace powersave performance simple_ondemand");
}

static void describe_cooling(struct tree *tree, const struct sim_hardware *hardware, uint32_t index)
{
	struct tree_text folder =
		tree_format("sys/devices/virtual/thermal/cooling_device%u", index + 1);

	describe_thermal(tree, folder.text, TREE_TEXT("devfreq-%s", last_part(hardware->device)));
	live_file(tree, folder.text, "cur_state", OWNER_WRITES, index);
	tree_file(tree, folder.text, "max_state", READ_ONLY,
		  TREE_TEXT("%u", clock_step_count(hardware) - 1));
	if (hardware->zone[0])
		tree_link_within(tree, zone_folder(index + 1).text, "cdev0", folder.text);
}

static bool has_profiling(const struct sim_hardware *hardware)
{
	return (hardware->driver == SIM_PANFROST && hardware->kernel >= LINUX(6, 12)) ||
	       (hardware->driver == SIM_PANTHOR && hardware->kernel >= LINUX(7, 2));
}

/* The nodes come last, so that whoever finds one finds the rest. */
void sysfs_describe_binding(struct tree *tree, const struct sim_gpu *gpu, uint32_t index)
{
	const struct sim_hardware *hardware = &gpu->hardware;
	const char *node_parent =
		hardware->driver == SIM_MSM ? hardware->display : hardware->device;

	describe_driver_links(tree, hardware->device, sim_driver_names[hardware->driver].platform);
	if (!hardware->no_devfreq) {
		describe_devfreq(tree, hardware, index);
		describe_cooling(tree, hardware, index);
	}
	if (has_profiling(hardware))
		live_file(tree, device_folder(hardware->device).text, "profiling", OWNER_WRITES,
			  index);
	if (hardware->driver == SIM_KBASE) {
		describe_class(tree, hardware->device, "misc", "mali0");
		tree_node(tree, "dev", "mali0", MISC_MAJOR, KBASE_MINOR);
	}
	if (hardware->driver == SIM_KGSL) {
		describe_class(tree, hardware->device, "kgsl", "kgsl-3d0");
		tree_node(tree, "dev", "kgsl-3d0", KGSL_MAJOR, 0);
	}
	describe_drm_node(tree, node_parent, gpu->card_minor);
	describe_drm_node(tree, node_parent, gpu->render_minor);
}
