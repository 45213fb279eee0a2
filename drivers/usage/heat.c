#include "drivers/usage/heat.h"

#include "base/file.h"
#include "base/text.h"
#include "drivers/total.h"
#include "drivers/usage/fields.h"

#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#define THERMAL_FOLDER "/sys/class/thermal"
#define MILLIDEGREES_PER_DEGREE 1000.0
#define TYPE_BYTES 96

typedef void thermal_visitor(struct heat *heat, const struct gpu *gpu, const char *folder,
			     const char *type);

static void visit_thermal(struct heat *heat, const struct gpu *gpu, const char *prefix,
			  thermal_visitor *visit)
{
	DIR *thermal = opendir(THERMAL_FOLDER);

	if (!thermal)
		return;
	for (const struct dirent *entry; (entry = readdir(thermal));) {
		char folder[SYSFS_PATH_BYTES];
		char type[TYPE_BYTES];

		snprintf(folder, sizeof(folder), THERMAL_FOLDER "/%s", entry->d_name);
		if (text_starts_with(entry->d_name, prefix) &&
		    file_read(type, sizeof(type), "%s/type", folder) > 0)
			visit(heat, gpu, folder, type);
	}
	closedir(thermal);
}

static void take_cooler(struct heat *heat, const struct gpu *gpu, const char *folder,
			const char *type)
{
	if (text_starts_with(type, "devfreq-") &&
	    strcmp(type + strlen("devfreq-"), gpu->device) == 0)
		text_copy(heat->cooler, sizeof(heat->cooler), folder);
}

static void add_sensor(struct heat *heat, const char *folder, const char *name)
{
	size_t length = strlen(heat->description);

	if (heat->sensor_count == HEAT_SENSORS_MAX)
		return;
	snprintf(heat->description + length, sizeof(heat->description) - length, "%s%s",
		 length ? ", " : "The highest reading of: ", name);
	text_copy(heat->sensors[heat->sensor_count++].folder, SYSFS_PATH_BYTES, folder);
}

/* Such a zone is the SoC's own GPU's, and never that of a card. */
static void take_gpu_zone(struct heat *heat, const struct gpu *gpu, const char *folder,
			  const char *type)
{
	bool is_gpus = strncasecmp(type, "gpu", 3) == 0 || strncasecmp(type, "g3d", 3) == 0;

	if (is_gpus && !strstr(gpu->sysfs, "/pci"))
		add_sensor(heat, folder, type);
}

static bool links_to_cooler(const struct heat *heat, const char *folder, const char *name)
{
	char link[2 * SYSFS_PATH_BYTES];
	char target[SYSFS_PATH_BYTES] = "";

	snprintf(link, sizeof(link), "%s/%s", folder, name);
	if (!text_starts_with(name, "cdev") || readlink(link, target, sizeof(target) - 1) < 0)
		return false;

	const char *last_part = strrchr(target, '/');
	return last_part && strcmp(last_part, strrchr(heat->cooler, '/')) == 0;
}

static void take_cooled_zone(struct heat *heat, const struct gpu *, const char *folder,
			     const char *type)
{
	DIR *zone = opendir(folder);
	bool cools_gpu = false;

	if (!zone)
		return;
	for (const struct dirent *entry; !cools_gpu && (entry = readdir(zone));)
		cools_gpu = links_to_cooler(heat, folder, entry->d_name);
	closedir(zone);
	if (cools_gpu)
		add_sensor(heat, folder, type);
}

static void find_sensors(struct heat *heat, const struct gpu *gpu)
{
	char hwmon[SYSFS_PATH_BYTES];

	heat->sensor_file = "temp";
	visit_thermal(heat, gpu, "thermal_zone", take_gpu_zone);
	if (!heat->sensor_count && heat->cooler[0])
		visit_thermal(heat, gpu, "thermal_zone", take_cooled_zone);
	if (!heat->sensor_count && sysfs_find_hwmon(gpu, hwmon) &&
	    !isnan(sysfs_number(hwmon, "temp1_input"))) {
		heat->sensor_file = "temp1_input";
		add_sensor(heat, hwmon, "hwmon");
	}
}

void heat_open(struct heat *heat, struct source *source)
{
	static const struct gpuring_field throttled_ns = {
		.name = "THROTTLED_NS",
		.id = ID_THROTTLED_NS,
		.kind = GPURING_KIND_TOTAL,
		.unit = "ns",
		.description = "Time for which heat limited the clock",
	};
	static const struct gpuring_field throttled = {
		.name = "throttled",
		.id = ID_THROTTLED,
		.kind = GPURING_KIND_METRIC,
		.unit = "percent",
		.formula = "THROTTLED_NS / DT / 10000000",
		.description = "The share of time for which heat limited the clock",
	};
	const struct gpuring_field temperature = {
		.name = "temperature",
		.id = ID_TEMPERATURE,
		.kind = GPURING_KIND_LEVEL,
		.unit = "celsius",
		.description = heat->description,
	};

	heat->temperature_column = heat->throttled_column = NO_COLUMN;
	visit_thermal(heat, source->gpu, "cooling_device", take_cooler);
	find_sensors(heat, source->gpu);
	if (heat->sensor_count)
		heat->temperature_column = field_add(source, GPURING_FEED_DEVICE, temperature);
	else
		feed_note(source, GPURING_FEED_DEVICE, "No temperature: no sensor is the GPU's.");
	if (heat->cooler[0]) {
		residency_find(&heat->residency, heat->cooler, "stats/time_in_state_ms");
		heat->throttled_column = field_add(source, GPURING_FEED_DEVICE, throttled_ns);
		field_add(source, GPURING_FEED_DEVICE, throttled);
	}
}

/* From the kernel's own table where it keeps one, else from the present state. NaN if unknown. */
static double throttled_share(struct heat *heat)
{
	struct residency gained;
	double all_ms = 0;
	double throttled_ms = 0;

	residency_update(&heat->residency, &gained);
	for (size_t i = 0; i < gained.row_count; i++) {
		all_ms += (double)gained.rows[i].ms;
		throttled_ms += gained.rows[i].state ? (double)gained.rows[i].ms : 0;
	}
	if (all_ms > 0)
		return throttled_ms / all_ms;

	double state = sysfs_kept_number(&heat->cooling_state, heat->cooler, "cur_state");
	return isnan(state) ? NAN : (double)(state > 0);
}

void heat_sample(struct heat *heat, struct source *source, uint64_t interval_ns)
{
	double hottest = NAN;
	double share = heat->cooler[0] ? throttled_share(heat) : NAN;

	for (size_t i = 0; i < heat->sensor_count; i++) {
		double reading = sysfs_kept_number(&heat->sensors[i].kept, heat->sensors[i].folder,
						   heat->sensor_file);

		hottest = sysfs_highest(hottest, reading);
	}
	field_set_level(source, heat->temperature_column, hottest / MILLIDEGREES_PER_DEGREE);

	if (!isnan(share))
		heat->throttled_ns += (uint64_t)(share * (double)interval_ns);
	else if (heat->throttling_known)
		total_leap(&heat->throttled_ns);
	heat->throttling_known = !isnan(share);
	field_set(source, GPURING_FEED_DEVICE, heat->throttled_column,
		  isnan(share) ? SOURCE_UNKNOWN : heat->throttled_ns);
}

void heat_close_files(struct heat *heat)
{
	for (size_t i = 0; i < heat->sensor_count; i++)
		kept_close(&heat->sensors[i].kept);
	kept_close(&heat->cooling_state);
	kept_close(&heat->residency.kept);
}
