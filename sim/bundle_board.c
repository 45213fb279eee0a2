/* Reads a bundle, and makes hardware of its facts. */
#include "base/array.h"
#include "base/log.h"
#include "base/text.h"
#include "sim/boards.h"
#include "sim/bundle.h"
#include "sim/bundle_values.h"
#include "sim/replay.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BUNDLE_MAX_BYTES (4 << 20)
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.,:@"
#define REMEDY "; make one with 'gpuring doctor --bundle FILE'"
#define MAX_SLICES 16
#define MAX_CORE_GROUPS 4
#define MAX_BUS_BYTES 1024

static json_object *parse(const char *path, const char *text)
{
	enum json_tokener_error error;
	size_t skip =
		text_starts_with(text, TEXT_BYTE_ORDER_MARK) ? strlen(TEXT_BYTE_ORDER_MARK) : 0;
	json_object *bundle = json_tokener_parse_verbose(text + skip, &error);

	if (!bundle)
		log_error("%s is not a bundle: %s" REMEDY, path,
			  error ? json_tokener_error_desc(error) : "it is null");
	return bundle;
}

static json_object *load(const char *path)
{
	FILE *file = fopen(path, "re");
	char *text = file ? calloc(1, BUNDLE_MAX_BYTES + 1) : nullptr;
	size_t bytes = text ? fread(text, 1, BUNDLE_MAX_BYTES, file) : 0;
	json_object *bundle = nullptr;

	if (!text || ferror(file))
		log_error("cannot read the bundle %s: %s", path, strerror(errno));
	else if (bytes == BUNDLE_MAX_BYTES)
		log_error("%s is not a bundle: it has %d MiB or more" REMEDY, path,
			  BUNDLE_MAX_BYTES >> 20);
	else
		bundle = parse(path, text);
	free(text);
	if (file)
		fclose(file);
	return bundle;
}

/* The first described board with the driver supplies whatever a bundle does not say. */
static const struct sim_hardware *find_template(const char *driver)
{
	for (size_t i = 0; boards_get(i); i++) {
		const struct board_entry *entry = boards_get(i);
		const char *drm = sim_driver_names[entry->hardware.driver].drm;

		if (strcmp(drm ? drm : entry->name, driver) == 0)
			return &entry->hardware;
	}
	return nullptr;
}

/* These texts become names and contents of files. */
static bool copy_name(char *out, size_t out_bytes, const char *name)
{
	text_copy(out, out_bytes, name);
	return name[0] != '.' && !name[strspn(name, NAME_CHARACTERS)] && strlen(name) < out_bytes;
}

static bool take_clocks(struct sim_hardware *hardware, json_object *gpu, json_object *constants)
{
	const double clocks_hz[] = { bundle_device_mean(gpu, "clock_min"),
				     bundle_device_mean(gpu, "clock_max"),
				     bundle_device_mean(gpu, "clock_top"),
				     bundle_number(constants, "TOP_CLOCK_HZ") };
	uint64_t steps_hz[CLOCK_STEP_MAX] = {};
	size_t count = 0;

	hardware->no_devfreq = isnan(bundle_device_mean(gpu, "clock_top"));
	for (size_t i = 0; i < ARRAY_SIZE(clocks_hz); i++) {
		if (clocks_hz[i] > CLOCK_MAX_HZ)
			return false;
		if (clocks_hz[i] >= CLOCK_MIN_HZ &&
		    (!count || (uint64_t)clocks_hz[i] > steps_hz[count - 1]))
			steps_hz[count++] = (uint64_t)clocks_hz[i];
	}
	if (count)
		memcpy(hardware->clock_steps_hz, steps_hz, sizeof(steps_hz));
	return true;
}

static bool take_mali(struct sim_hardware *hardware, json_object *constants)
{
	uint64_t id = (uint64_t)bundle_number(constants, "PRODUCT_ID");
	uint64_t slices = (uint64_t)bundle_number(constants, "SLICES");
	uint64_t bus_bytes = (uint64_t)bundle_number(constants, "BUS_BYTES");
	uint64_t l2_present = (uint64_t)bundle_number(constants, "L2_PRESENT");

	if (!id || id > UINT16_MAX || !slices || slices > MAX_SLICES ||
	    __builtin_popcountll(bus_bytes) != 1 || bus_bytes > MAX_BUS_BYTES ||
	    !(l2_present & 1) || l2_present > UINT32_MAX ||
	    __builtin_popcountll(l2_present) > MAX_CORE_GROUPS)
		return false;
	hardware->product_id = (uint32_t)id;
	hardware->shader_present = (uint64_t)bundle_number(constants, "SHADER_PRESENT");
	hardware->l2_present = (uint32_t)l2_present;
	hardware->mem_features = mali_mem_features((uint32_t)slices);
	hardware->l2_features = (uint32_t)__builtin_ctzll(8 * bus_bytes) << 24;
	return mali_powered_cores(hardware);
}

/* The modelled kernel that offers what the bundle's did. */
static uint32_t infer_kernel(const struct sim_hardware *hardware, json_object *gpu)
{
	bool has_engines = !isnan(bundle_device_mean(gpu, "engine_busy"));
	json_object *intrusive = bundle_member(bundle_member(gpu, "counters"), "intrusive");

	switch (hardware->driver) {
	case SIM_MSM:
		return json_object_get_boolean(intrusive) ? LINUX(6, 12) : LINUX(7, 2);
	case SIM_PANTHOR:
		return has_engines ? LINUX(7, 2) : LINUX(6, 12);
	default:
		return has_engines ? LINUX(6, 12) : LINUX(6, 1);
	}
}

/* Returns what is wrong, or NULL. */
static const char *take_hardware(struct sim_hardware *hardware, json_object *gpu)
{
	json_object *constants = bundle_member(bundle_member(gpu, "counters"), "constants");
	const char *governor = bundle_text(bundle_values(gpu, "device", 0), "governor");

	if (!copy_name(hardware->device, sizeof(hardware->device), bundle_text(gpu, "name")) ||
	    !hardware->device[0])
		return "name";
	if (!copy_name(hardware->governor, sizeof(hardware->governor), governor))
		return "governor";
	if (!take_clocks(hardware, gpu, constants))
		return "clock";
	if (hardware->driver == SIM_PANFROST && !take_mali(hardware, constants))
		return "set of Mali constants";
	hardware->chip_id = (uint64_t)bundle_number(constants, "CHIP_ID");
	hardware->gpu_id = 0;
	if (hardware->driver == SIM_MSM && !hardware->chip_id)
		return "CHIP_ID";
	if (isnan(bundle_device_mean(gpu, "temperature")))
		hardware->zone[0] = '\0';
	hardware->kernel = infer_kernel(hardware, gpu);
	return nullptr;
}

static int add_gpus(struct replay *replay, const char *path, struct sim_state *state)
{
	json_object *gpu;

	for (size_t i = 0; (gpu = bundle_item(bundle_member(replay->bundle, "gpus"), i)); i++) {
		const struct sim_hardware *template = find_template(bundle_text(gpu, "driver"));

		if (!template || state->gpu_count == SIM_GPU_MAX) {
			log_info("%s: leaving out GPU %zu (%s), which the simulator cannot model",
				 path, i, bundle_text(gpu, "driver"));
			continue;
		}

		struct sim_hardware hardware = *template;
		const char *wrong = take_hardware(&hardware, gpu);
		if (wrong) {
			log_error("%s: GPU %zu has no valid %s" REMEDY, path, i, wrong);
			return -EINVAL;
		}
		replay->gpus[state->gpu_count] = gpu;
		state->gpus[state->gpu_count++].hardware = hardware;
	}
	if (!state->gpu_count)
		log_error("%s has no GPU to replay", path);
	return state->gpu_count ? 0 : -EINVAL;
}

int replay_open(struct replay *replay, const char *path, struct sim_state *state)
{
	replay->bundle = load(path);
	if (!replay->bundle)
		return -EINVAL;
	if (strcmp(bundle_text(replay->bundle, "type"), BUNDLE_TYPE) != 0) {
		log_error("%s is JSON, but not a bundle" REMEDY, path);
		return -EINVAL;
	}
	if (bundle_number(replay->bundle, "format") != BUNDLE_FORMAT) {
		log_error(
			"%s is a bundle of format %g, and this gpuring reads format %d; upgrade it",
			path, bundle_number(replay->bundle, "format"), BUNDLE_FORMAT);
		return -EINVAL;
	}
	return add_gpus(replay, path, state);
}

void replay_close(struct replay *replay)
{
	json_object_put(replay->bundle);
	replay->bundle = nullptr;
}
