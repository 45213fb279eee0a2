#include "sim/settings.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/duration.h"
#include "base/log.h"
#include "sim/model/drm.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SETTING_BYTES 128
/* Nothing interrupts a sampler in a dump, so it cannot end before that does. */
#define LONGEST_WAIT_NS (10 * NS_PER_S)
#define ON_OFF "off|on"
#define ERROR_NAMES "none|EINTR|ETIMEDOUT|EAGAIN|EIO|EFAULT|ENOMEM|EBUSY|EPERM|EINVAL"

enum value_type {
	VALUE_CHOICE,	/* becomes its position among `choices` */
	VALUE_NUMBER,	/* whole, or hexadecimal with 0x */
	VALUE_DURATION, /* becomes nanoseconds */
	VALUE_WORKLOAD, /* becomes its position */
};

struct setting {
	const char *key;
	void (*apply)(struct setup *setup, uint64_t value);
	enum value_type type;
	bool design;
	uint32_t drivers; /* a bit for each that it applies to; 0 for all */
	const char *choices;
	uint64_t lowest, highest;
};

#define SETTER(name, statement)                                                                    \
	static void set_##name(struct setup *setup, uint64_t value)                                \
	{                                                                                          \
		struct sim_gpu *gpu = setup->gpu;                                                  \
		statement;                                                                         \
		sim_apply_controls(gpu);                                                           \
	}

static const uint32_t kernels[] = { LINUX(6, 1), LINUX(6, 12), LINUX(7, 2) };
static const char *const groups[] = { nullptr, "CP", "PC", "SP", "TP", "TSE", "UCHE" };
static const int32_t errors[] = { 0,	  EINTR,  ETIMEDOUT, EAGAIN, EIO,
				  EFAULT, ENOMEM, EBUSY,     EPERM,  EINVAL };

static struct sim_failure fail_once(uint64_t position)
{
	return (struct sim_failure){ errors[position], position != 0 };
}

static void repeat_failures(struct sim_gpu *gpu, uint64_t count)
{
	gpu->start_failure.count = gpu->start_failure.count ? (uint32_t)count : 0;
	gpu->sample_failure.count = gpu->sample_failure.count ? (uint32_t)count : 0;
}

static void keep_awake(struct sim_gpu *gpu, bool awake)
{
	if (gpu->kept_awake != awake)
		timeline_hold_power(&gpu->timeline, awake);
	gpu->kept_awake = awake;
}

static void reset(struct sim_gpu *gpu)
{
	if (gpu->hardware.driver == SIM_PANFROST)
		panfrost_reset(gpu);
	if (gpu->hardware.driver == SIM_MSM)
		adreno_reset(gpu);
}

static void suspend_system(struct setup *setup, uint64_t ns)
{
	struct sim_state *state = setup->board->state;

	state->slept_ns += ns;
	for (struct sim_gpu *gpu = state->gpus; gpu < state->gpus + state->gpu_count; gpu++) {
		bool was_powered = gpu->timeline.powered;

		timeline_power_down(&gpu->timeline);
		if (gpu->hardware.driver == SIM_MSM)
			adreno_forget(gpu);
		else
			reset(gpu);
		if (was_powered)
			timeline_wake(&gpu->timeline);
	}
}

static void reserve_slots(const struct setup *setup, uint32_t count)
{
	struct adreno *adreno = &setup->gpu->adreno;

	for (uint32_t i = 0; i < adreno->group_count; i++)
		if (!setup->group || strcmp(setup->group, adreno->groups[i].name) == 0)
			adreno->groups[i].foreign_slots = count;
}

static void bind_driver(struct setup *setup, bool bound)
{
	if (setup->gpu->bound && !bound) {
		sim_drm_unbind(setup->board, setup->gpu);
		setup->gpu->profiling = 0;
	}
	setup->gpu->bound = bound;
}

SETTER(workload, setup->workload = workloads_get(value))
SETTER(kernel, gpu->hardware.kernel = kernels[value])
SETTER(devfreq, gpu->hardware.no_devfreq = !value)
SETTER(clients, setup->clients = value)
SETTER(product_id, gpu->hardware.product_id = (uint32_t)value)
SETTER(shader_present, gpu->hardware.shader_present = value)
SETTER(slices, gpu->hardware.mem_features = mali_mem_features((uint32_t)value))
SETTER(junk, gpu->panfrost.junk = value)
SETTER(frames, timeline_play(&gpu->timeline, value))
SETTER(run, timeline_play(&gpu->timeline, value ? FRAMES_FOREVER : 0))
SETTER(load, gpu->timeline.loads[0] = (double)value / 100)
SETTER(frame_time, gpu->timeline.frame_ns = MAX(value, NS_PER_MS))
SETTER(clock, gpu->wanted_hz = value)
SETTER(throttle, gpu->cooling_state = (uint32_t)value)
SETTER(temperature, gpu->millicelsius = (int32_t)value * 1000)
SETTER(awake, keep_awake(gpu, value))
SETTER(profiling, gpu->profiling = (uint32_t)value)
SETTER(bound, bind_driver(setup, value))
SETTER(taken, gpu->taken = value)
SETTER(fail, gpu->sample_failure = fail_once(value))
SETTER(fail_start, gpu->start_failure = fail_once(value))
SETTER(times, repeat_failures(gpu, value))
SETTER(timeout, gpu->timeout_ns = value)
SETTER(reset, if (value) reset(gpu))
SETTER(suspend, suspend_system(setup, value))
SETTER(unstable_ioctls, setup->board->state->unstable_ioctls = value)
SETTER(after_reset, gpu->panfrost.reset_mode = (enum reset_mode)value)
SETTER(fault_interrupt, gpu->panfrost.interrupts_masked = value)
SETTER(overflow, gpu->panfrost.wraps = value)
SETTER(saturate, gpu->panfrost.saturate_next = value)
SETTER(restart, gpu->panfrost.restart_next = value)
SETTER(dump_time, gpu->panfrost.dump_ns = value)
SETTER(chip_id, gpu->hardware.chip_id = value; gpu->hardware.gpu_id = 0)
SETTER(firmware, gpu->adreno.no_firmware = !value)
SETTER(capabilities, gpu->adreno.checks_capabilities = value)
SETTER(lose_job, gpu->adreno.lose_next_job = value)
SETTER(hang, gpu->adreno.hang_before_next_job = value)
SETTER(group, setup->group = groups[value])
SETTER(reserve, reserve_slots(setup, (uint32_t)value))

#define CHOICE(name, list) .key = #name, .apply = set_##name, .type = VALUE_CHOICE, .choices = list
#define NUMBER(name, from, to)                                                                     \
	.key = #name, .apply = set_##name, .type = VALUE_NUMBER, .lowest = (from), .highest = (to)
#define DURATION(name, to)                                                                         \
	.key = #name, .apply = set_##name, .type = VALUE_DURATION, .highest = (to)
#define MALI .drivers = 1U << SIM_PANFROST
#define ADRENO .drivers = 1U << SIM_MSM

static const struct setting table[] = {
	{ "workload", set_workload, VALUE_WORKLOAD, .design = true },
	{ CHOICE(kernel, "6.1|6.12|7.2"), .design = true },
	{ CHOICE(devfreq, ON_OFF), .design = true },
	{ CHOICE(clients, ON_OFF), .design = true },
	{ NUMBER(product_id, 1, UINT16_MAX), MALI, .design = true },
	{ NUMBER(shader_present, 1, UINT64_MAX), MALI, .design = true },
	{ NUMBER(slices, 1, 16), MALI, .design = true },
	{ NUMBER(frames, 0, UINT32_MAX) },
	{ CHOICE(run, ON_OFF) },
	{ NUMBER(load, 0, 1000) },
	{ DURATION(frame_time, UINT64_MAX) },
	{ NUMBER(clock, (uint64_t)CLOCK_MIN_HZ, (uint64_t)CLOCK_MAX_HZ) },
	{ NUMBER(throttle, 0, CLOCK_STEP_MAX - 1) },
	{ NUMBER(temperature, 0, 200) },
	{ CHOICE(awake, ON_OFF) },
	{ NUMBER(profiling, 0, 3) },
	{ CHOICE(bound, ON_OFF) },
	{ CHOICE(taken, ON_OFF) },
	{ CHOICE(fail, ERROR_NAMES) },
	{ CHOICE(fail_start, ERROR_NAMES) },
	{ NUMBER(times, 0, UINT32_MAX) },
	{ DURATION(timeout, LONGEST_WAIT_NS) },
	{ CHOICE(reset, ON_OFF) },
	{ DURATION(suspend, UINT64_MAX) },
	{ CHOICE(unstable_ioctls, ON_OFF), MALI },
	{ CHOICE(after_reset, "timeout|stale|zero"), MALI },
	{ CHOICE(fault_interrupt, ON_OFF), MALI },
	{ CHOICE(overflow, "saturate|wrap"), MALI },
	{ CHOICE(saturate, ON_OFF), MALI },
	{ CHOICE(restart, ON_OFF), MALI },
	{ CHOICE(junk, ON_OFF), MALI },
	{ DURATION(dump_time, LONGEST_WAIT_NS), MALI },
	{ NUMBER(chip_id, 1, (UINT64_C(1) << 48) - 1), ADRENO, .design = true },
	{ CHOICE(firmware, ON_OFF), ADRENO },
	{ CHOICE(capabilities, ON_OFF), ADRENO },
	{ CHOICE(lose_job, ON_OFF), ADRENO },
	{ CHOICE(hang, ON_OFF), ADRENO },
	{ CHOICE(group, "all|CP|PC|SP|TP|TSE|UCHE"), ADRENO },
	{ NUMBER(reserve, 0, ADRENO_MAX_SLOTS), ADRENO },
};

static int parse_choice(const struct setting *setting, const char *text, uint64_t *value)
{
	const char *choice = setting->choices;

	for (*value = 0; *choice; ++*value) {
		size_t length = strcspn(choice, "|");

		if (length == strlen(text) && strncmp(choice, text, length) == 0)
			return 0;
		choice += length + (choice[length] == '|');
	}
	log_error("simulated board: %s cannot be '%s'; use %s", setting->key, text,
		  setting->choices);
	return -EINVAL;
}

static int parse_number(const struct setting *setting, const char *text, uint64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, strchr(text, 'x') ? 16 : 10);
	if (end != text && !*end && !errno && !strchr(text, '-') && *value >= setting->lowest &&
	    *value <= setting->highest)
		return 0;
	log_error("simulated board: %s cannot be '%s'; use a whole number from %llu to %llu",
		  setting->key, text, (unsigned long long)setting->lowest,
		  (unsigned long long)setting->highest);
	return -EINVAL;
}

static int parse_duration(const struct setting *setting, const char *text, uint64_t *value)
{
	if (duration_parse(setting->key, text, value))
		return -EINVAL;
	if (*value <= setting->highest)
		return 0;
	log_error("simulated board: %s cannot be '%s'; use at most %s", setting->key, text,
		  duration_format(setting->highest).text);
	return -EINVAL;
}

static int parse_workload(const char *text, uint64_t *value)
{
	struct name_list names = { "" };

	for (*value = 0; workloads_get(*value); ++*value) {
		if (strcmp(workloads_get(*value)->name, text) == 0)
			return 0;
		name_list_add(&names, workloads_get(*value)->name);
	}
	log_error("simulated board: no workload '%s'; use one of %s", text, names.text);
	return -EINVAL;
}

static int parse_value(const struct setting *setting, const char *text, uint64_t *value)
{
	switch (setting->type) {
	case VALUE_CHOICE:
		return parse_choice(setting, text, value);
	case VALUE_NUMBER:
		return parse_number(setting, text, value);
	case VALUE_DURATION:
		return parse_duration(setting, text, value);
	default:
		return parse_workload(text, value);
	}
}

static const struct setting *find_setting(const char *key)
{
	struct name_list keys = { "" };

	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		if (strcmp(table[i].key, key) == 0)
			return &table[i];
		name_list_add(&keys, table[i].key);
	}
	log_error("simulated board: no setting '%s'; use one of %s", key, keys.text);
	return nullptr;
}

bool board_has_driver(const struct sim_state *state, uint32_t drivers)
{
	for (uint32_t i = 0; i < state->gpu_count; i++)
		if (drivers >> state->gpus[i].hardware.driver & 1)
			return true;
	return false;
}

static int apply_one(struct setup *setup, char *key, enum settings_pass pass)
{
	char *text = key + strcspn(key, "=");
	uint64_t value;

	if (*text)
		*text++ = '\0';

	const struct setting *setting = find_setting(key);
	if (!setting || parse_value(setting, text, &value))
		return -EINVAL;
	if (setting->drivers && !board_has_driver(setup->board->state, setting->drivers)) {
		log_error("simulated board: %s is for another kind of GPU; leave it out", key);
		return -EINVAL;
	}
	if (setting->design && pass == SETTINGS_RUNNING) {
		log_error("simulated board: %s is fixed once the board exists", key);
		return -EINVAL;
	}
	if (setting->design == (pass == SETTINGS_DESIGN) &&
	    (!setting->drivers || setting->drivers >> setup->gpu->hardware.driver & 1))
		setting->apply(setup, value);
	return 0;
}

int settings_apply(struct setup *setup, const char *settings, enum settings_pass pass)
{
	int error = 0;

	while (*settings && !error) {
		char one[SETTING_BYTES];
		size_t length = strcspn(settings, ",");

		snprintf(one, sizeof(one), "%.*s", (int)length, settings);
		error = apply_one(setup, one, pass);
		settings += length + (settings[length] == ',');
	}
	return error;
}

void name_list_add(struct name_list *list, const char *name)
{
	size_t used = strlen(list->text);

	snprintf(list->text + used, sizeof(list->text) - used, "%s%s", used ? " " : "", name);
}
