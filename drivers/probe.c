#include "drivers/probe.h"

#include "base/array.h"
#include "base/file.h"
#include "base/text.h"
#include "drivers/msm/kernel.h"
#include "drivers/source.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xf86drm.h>

#define DRM_DEVICES_MAX 32
#define NODE_PATH_BYTES 64
#define UEVENT_BYTES 1024
#define ADRENO_DRIVER_FOLDER "/sys/bus/platform/drivers/adreno"

struct gpu_list {
	struct gpu *gpus;
	size_t count;
	const struct gpu *known;
	size_t known_count;
};

/* These have a render node, but no GPU behind it. */
static const char *const not_gpus[] = {
	"amdgpu_xcp_drv", "exynos",   "loongson", "msm_drm", "omapdrm",
	"rknpu",	  "rockchip", "tegra",	  "vgem",    "vkms",
};

static bool exists(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0;
}

static bool set_folder(struct gpu *gpu, const char *link)
{
	char folder[PATH_MAX];

	if (!realpath(link, folder) || strlen(folder) >= sizeof(gpu->sysfs))
		return false;
	text_copy(gpu->sysfs, sizeof(gpu->sysfs), folder);
	text_copy(gpu->device, sizeof(gpu->device), strrchr(folder, '/') + 1);
	return true;
}

/* An Adreno's node hangs off the display controller. The GPU is what `adreno` is bound to. */
static bool set_adreno_folder(struct gpu *gpu)
{
	DIR *folder = opendir(ADRENO_DRIVER_FOLDER);
	bool found = false;

	if (!folder)
		return false;
	for (const struct dirent *entry; !found && (entry = readdir(folder));) {
		char link[sizeof(ADRENO_DRIVER_FOLDER "/") + NAME_MAX];

		snprintf(link, sizeof(link), ADRENO_DRIVER_FOLDER "/%s", entry->d_name);
		found = entry->d_type == DT_LNK && strcmp(entry->d_name, "module") != 0 &&
			set_folder(gpu, link);
	}
	closedir(folder);
	return found;
}

/* Copies the rest of the uevent line that holds `prefix`. */
static bool read_uevent(const struct gpu *gpu, const char *prefix, char *value, size_t value_bytes)
{
	char uevent[UEVENT_BYTES];

	file_read(uevent, sizeof(uevent), "%s/uevent", gpu->sysfs);

	char *start = strstr(uevent, prefix);
	if (!start)
		return false;
	start += strlen(prefix);
	start[strcspn(start, "\n")] = '\0';
	text_copy(value, value_bytes, start);
	return true;
}

/* lima has no source to name its GPUs, but the device tree does: "arm,mali-450". */
static void name_model(struct gpu *gpu)
{
	char name[16];

	if (read_uevent(gpu, "=arm,mali-4", name, sizeof(name)))
		snprintf(gpu->model, sizeof(gpu->model), "Mali-4%s", name);
	else
		text_copy(gpu->model, sizeof(gpu->model), gpu->driver);
}

/* Names the driver. False if the node turns out to have no GPU. */
static bool ask_node(const struct source_host *host, struct gpu *gpu)
{
	int fd = host->open_node(gpu);
	drmVersion *version = fd < 0 ? nullptr : drmGetVersion(fd);
	bool has_gpu = true;
	uint64_t chip_id;

	if (version) {
		text_copy(gpu->driver, sizeof(gpu->driver), version->name);
		has_gpu = strcmp(gpu->driver, "msm") != 0 ||
			  msm_get_param(fd, MSM_PARAM_CHIP_ID, &chip_id) != -ENXIO;
	} else if (!read_uevent(gpu, "DRIVER=", gpu->driver, sizeof(gpu->driver))) {
		strcpy(gpu->driver, "unknown");
	} else if (text_starts_with(gpu->driver, "msm") || strcmp(gpu->driver, "adreno") == 0) {
		strcpy(gpu->driver, "msm");
	}
	drmFreeVersion(version);
	file_close(&fd);
	return has_gpu;
}

static bool identify(const struct source_host *host, struct gpu *gpu)
{
	if (!ask_node(host, gpu))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(not_gpus); i++)
		if (strcmp(gpu->driver, not_gpus[i]) == 0)
			return false;
	return strcmp(gpu->driver, "msm") != 0 || set_adreno_folder(gpu);
}

/* A minor can pass to another device, so the folder must match too. */
static const struct gpu *find_known(const struct gpu_list *list, const struct gpu *gpu)
{
	for (size_t i = 0; i < list->known_count; i++) {
		const struct gpu *known = &list->known[i];

		if (known->render_minor == gpu->render_minor &&
		    (strcmp(known->sysfs, gpu->sysfs) == 0 || strcmp(known->driver, "msm") == 0))
			return known;
	}
	return nullptr;
}

static void append(struct gpu_list *list, const struct gpu *gpu)
{
	if (list->count < GPU_MAX)
		list->gpus[list->count++] = *gpu;
}

static int32_t node_minor(const drmDevice *device, int type)
{
	if (!(device->available_nodes & (1 << type)))
		return GPU_NO_NODE;

	const char *name = strrchr(device->nodes[type], '/');
	return (int32_t)strtol(name + strcspn(name, "0123456789"), nullptr, 10);
}

static void add_drm_device(struct gpu_list *list, const struct source_host *host,
			   const drmDevice *device)
{
	struct gpu gpu = { .render_minor = node_minor(device, DRM_NODE_RENDER),
			   .card_minor = node_minor(device, DRM_NODE_PRIMARY) };
	char link[NODE_PATH_BYTES];

	snprintf(link, sizeof(link), "/sys/dev/char/%d:%d/device", GPU_NODE_MAJOR,
		 gpu.render_minor);
	if (gpu.render_minor == GPU_NO_NODE || !set_folder(&gpu, link))
		return;

	const struct gpu *known = find_known(list, &gpu);
	if (known) {
		append(list, known);
	} else if (identify(host, &gpu)) {
		name_model(&gpu);
		append(list, &gpu);
	}
}

static void add_vendor_device(struct gpu_list *list, const char *driver, const char *link,
			      const char *model_path)
{
	struct gpu gpu = { .render_minor = GPU_NO_NODE, .card_minor = GPU_NO_NODE };
	char model[sizeof(gpu.model)];

	if (!set_folder(&gpu, link))
		return;
	text_copy(gpu.driver, sizeof(gpu.driver), driver);
	if (file_read(model, sizeof(model), "%s", model_path) > 0) {
		model[strcspn(model, " ")] = '\0';
		text_printable(gpu.model, sizeof(gpu.model), model);
	} else {
		name_model(&gpu);
	}
	append(list, &gpu);
}

/* Minors depend on the order in which drivers loaded; folders do not. */
static int compare_folders(const void *left, const void *right)
{
	return strcmp(((const struct gpu *)left)->sysfs, ((const struct gpu *)right)->sysfs);
}

size_t gpu_probe(const struct source_host *host, const struct gpu *known, size_t known_count,
		 struct gpu gpus[GPU_MAX])
{
	struct gpu_list list = { .gpus = gpus, .known = known, .known_count = known_count };
	drmDevice *devices[DRM_DEVICES_MAX];
	int device_count = drmGetDevices2(0, devices, DRM_DEVICES_MAX);

	device_count = MIN(device_count, DRM_DEVICES_MAX);
	for (int i = 0; i < device_count; i++)
		add_drm_device(&list, host, devices[i]);
	drmFreeDevices(devices, device_count);
	add_vendor_device(&list, "kbase", "/sys/class/misc/mali0/device",
			  "/sys/class/misc/mali0/device/gpuinfo");
	add_vendor_device(&list, "kgsl", "/sys/class/kgsl/kgsl-3d0/device",
			  "/sys/class/kgsl/kgsl-3d0/gpu_model");

	for (size_t i = 0; i < list.count; i++)
		gpus[i].simulated = exists("/sys/gpuring-simulated");
	qsort(gpus, list.count, sizeof(*gpus), compare_folders);
	return list.count;
}

int gpu_open_node(const struct gpu *gpu)
{
	char path[NODE_PATH_BYTES];

	if (gpu->render_minor == GPU_NO_NODE)
		return -ENODEV;
	snprintf(path, sizeof(path), DRM_DIR_NAME "/renderD%d", gpu->render_minor);

	int fd = open(path, O_RDWR | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}
