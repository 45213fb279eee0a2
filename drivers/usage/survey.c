#include "drivers/usage/survey.h"

#include "base/array.h"
#include "base/file.h"
#include "base/text.h"
#include "drivers/msm/kernel.h"
#include "drivers/usage/fields.h"
#include "drivers/usage/sysfs.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

#define FIRST_A6XX_CHIP_ID 0x06000000

/* What an idle file's fdinfo does not reveal. Other drivers need no entry. */
static const struct driver_facts {
	const char *driver;
	const char *engines[FDINFO_ENGINES_MAX];
	const char *first_linux; /* with usage figures */
	const char *vendor;	 /* whose own driver this is, with no DRM node */
	const char *mainline;	 /* what replaces that */
	struct {
		uint32_t time_bit, all_on;
	} profiling;
	bool absent_means_idle;
	bool reading_wakes;
} known_drivers[] = {
	{ "panfrost", { "fragment", "vertex_tiler" }, "6.7", .profiling = { 1, 1 } },
	{ "panthor", { "panthor" }, "6.13", .profiling = { 2, 3 } },
	{ "msm", { "gpu" }, .first_linux = "6.0" },
	{ "v3d", .first_linux = "6.8" },
	{ "amdgpu",
	  { "gfx", "compute", "dma", "dec", "enc", "enc_1", "jpeg", "vpe" },
	  .absent_means_idle = true },
	{ "xe", .reading_wakes = true },
	{ "kbase", .vendor = "Arm", .mainline = "panfrost or panthor" },
	{ "kgsl", .vendor = "Qualcomm", .mainline = "msm" },
};

static const struct driver_facts *find_facts(const char *driver)
{
	static const struct driver_facts none;

	for (size_t i = 0; i < ARRAY_SIZE(known_drivers); i++)
		if (strcmp(known_drivers[i].driver, driver) == 0)
			return &known_drivers[i];
	return &none;
}

/* Both feeds lack the same things. */
[[gnu::format(printf, 2, 3)]]
static void explain(struct source *source, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(source->problem, sizeof(source->problem), format, arguments);
	va_end(arguments);
	feed_note(source, GPURING_FEED_DEVICE, source->problem);
	feed_note(source, GPURING_FEED_PROCESSES, source->problem);
}

static void add_engine(struct fdinfo *layout, const char *name, uint32_t capacity)
{
	const struct fdinfo_engine *known = fdinfo_find_engine(layout, name);
	size_t position = known ? (size_t)(known - layout->engines) : layout->engine_count;

	if (position == FDINFO_ENGINES_MAX)
		return;
	layout->engine_count += !known;
	text_copy(layout->engines[position].name, FDINFO_NAME_BYTES, name);
	layout->engines[position].capacity = MAX(layout->engines[position].capacity, capacity);
}

/* FDINFO_ABSENT is the greatest value, so MIN() prefers any other. */
static void learn_from(struct fdinfo *layout, const struct fdinfo *info)
{
	layout->client_id = MIN(layout->client_id, info->client_id);
	layout->resident_bytes = MIN(layout->resident_bytes, info->resident_bytes);
	layout->total_bytes = MIN(layout->total_bytes, info->total_bytes);
	layout->top_clock_hz = MIN(layout->top_clock_hz, info->top_clock_hz);
	for (uint32_t i = 0; i < info->engine_count; i++)
		if (meter_can_read(&info->engines[i]))
			add_engine(layout, info->engines[i].name, info->engines[i].capacity);
}

/* Its fdinfo has the key, but that stays 0 whatever the load. */
static bool is_adreno_before_600(const struct gpu *gpu, int fd)
{
	uint64_t chip_id;

	return strcmp(gpu->driver, "msm") == 0 && !msm_get_param(fd, MSM_PARAM_CHIP_ID, &chip_id) &&
	       (uint32_t)chip_id < FIRST_A6XX_CHIP_ID;
}

static int learn_from_own_file(struct survey *survey, const struct source *source)
{
	struct kept_file file = {};
	struct fdinfo info;
	int fd = node_open(source);

	if (fd < 0)
		return fd;
	if (fdinfo_read(&file, "/proc/self", fd, &info))
		learn_from(&survey->layout, &info);
	kept_close(&file);
	survey->time_stays_zero = is_adreno_before_600(source->gpu, fd);
	file_close(&fd);
	return 0;
}

static void explain_silence(struct source *source, const struct driver_facts *facts, int open_error)
{
	const char *driver = source->gpu->driver;

	if (facts->vendor)
		explain(source,
			"%s is %s's own driver: counters, busy time, memory and processes cannot "
			"be read from it, only clock, heat and power state. The %s driver gives "
			"more.",
			driver, facts->vendor, facts->mainline);
	else if (open_error)
		explain(source,
			"Busy time and memory are unavailable: cannot open /dev/dri/renderD%d "
			"(%s). Run the sampler as root or in the node's group.",
			source->gpu->render_minor, strerror(-open_error));
	else if (facts->first_linux)
		explain(source,
			"Busy time and memory are unavailable: %s reports them from Linux %s on.",
			driver, facts->first_linux);
	else
		explain(source,
			"Busy time and memory are unavailable: this kernel's %s does not report "
			"them.",
			driver);
}

static int stat_error(const char *path, struct stat *status)
{
	return stat(path, status) ? -errno : 0;
}

void survey_explain_switch(struct source *source, int error)
{
	const struct gpu *gpu = source->gpu;
	char debug_path[SYSFS_PATH_BYTES];
	struct stat status;

	snprintf(debug_path, sizeof(debug_path), "/sys/kernel/debug/dri/%d/profile",
		 gpu->render_minor);
	if (error != -ENOENT)
		explain(source,
			"Busy time is unavailable: cannot set the profiling switch (%s). As root: "
			"echo %u > /sys/dev/char/%d:%d/device/profiling",
			error == -EPERM ? "the settings forbid it" : strerror(-error),
			find_facts(gpu->driver)->profiling.all_on, GPU_NODE_MAJOR,
			gpu->render_minor);
	else if (stat_error(debug_path, &status) == -ENOENT)
		explain(source, "Busy time is unavailable: the driver has no profiling switch. It "
				"needs Linux 6.10 for panfrost, or 6.13 for panthor.");
	else
		explain(source,
			"Busy time is unavailable until the profiling switch is on, and before "
			"Linux 6.10 that is in debugfs only. As root: echo 1 > %s",
			debug_path);
}

bool survey_kernel_counts(struct survey *survey, const struct gpu *gpu)
{
	if (!survey->profiling_bit)
		return true;

	double setting = sysfs_kept_number(&survey->profiling, gpu->sysfs, "profiling");
	return setting > 0 && ((uint64_t)setting & survey->profiling_bit);
}

static void check_switch(struct survey *survey, struct source *source)
{
	char path[SYSFS_PATH_BYTES];
	struct stat status;

	if (survey_kernel_counts(survey, source->gpu))
		return;
	snprintf(path, sizeof(path), "%s/profiling", source->gpu->sysfs);

	int error = stat_error(path, &status);
	if (error || !(status.st_mode & S_IWUSR))
		survey_explain_switch(source, error ? error : -EROFS);
}

static void explain_gaps(struct survey *survey, struct source *source, const struct look *look)
{
	struct fdinfo *layout = &survey->layout;

	if (!look->complete)
		explain(source, "Some processes are hidden, so load and memory have no sums. "
				"Outside Android, run the sampler as root and not in a container.");
	if (survey->time_stays_zero) {
		layout->engine_count = 0;
		explain(source, "Busy time is unavailable: the kernel counts none before the "
				"Adreno 600 series. Use gpu_busy from the counters.");
	} else if (!layout->engine_count) {
		explain(source, "Busy time is unavailable: this kernel's %s does not report it.",
			source->gpu->driver);
	} else {
		check_switch(survey, source);
	}
	if (layout->resident_bytes == FDINFO_ABSENT && layout->total_bytes == FDINFO_ABSENT)
		explain(source, "Memory is unavailable: it needs Linux 6.5 or later, and a driver "
				"that reports it.");
}

void survey_take(struct survey *survey, struct source *source, const struct look *look)
{
	const struct driver_facts *facts = find_facts(source->gpu->driver);
	struct fdinfo *layout = &survey->layout;
	char nothing[] = "";

	*survey = (struct survey){ .absent_means_idle = facts->absent_means_idle,
				   .reading_wakes = facts->reading_wakes,
				   .profiling_bit = facts->profiling.time_bit };
	fdinfo_parse(nothing, layout);
	for (size_t i = 0; i < FDINFO_ENGINES_MAX && facts->engines[i]; i++)
		add_engine(layout, facts->engines[i], 1);

	int open_error = facts->vendor ? -ENODEV : learn_from_own_file(survey, source);
	for (size_t i = 0; i < look->client_count; i++)
		learn_from(layout, &look->clients[i].info);

	if (layout->client_id != FDINFO_ABSENT) {
		explain_gaps(survey, source, look);
	} else {
		layout->engine_count = 0;
		explain_silence(source, facts, open_error);
	}
	kept_close(&survey->profiling);
	source->problem[0] = '\0';
}
