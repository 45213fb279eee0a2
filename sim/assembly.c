#include "sim/assembly.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "sim/boards.h"
#include "sim/rates.h"
#include "sim/replay.h"
#include "sim/settings.h"
#include "sim/tree.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#define AUTOSUSPEND_NS (50 * NS_PER_MS)
#define ADRENO_AUTOSUSPEND_NS (66 * NS_PER_MS)
#define A5XX_AUTOSUSPEND_NS (250 * NS_PER_MS)
/* These serve one GPU in a machine, and sysfs could not tell two apart. */
#define SINGLE_GPU_DRIVERS (1U << SIM_MSM | 1U << SIM_KBASE | 1U << SIM_KGSL)

static void refuse_board(const char *name, size_t length)
{
	struct name_list names = { "" };

	for (size_t i = 0; boards_get(i); i++)
		name_list_add(&names, boards_get(i)->name);
	log_error("no simulated board or bundle '%.*s'; use one of %s", (int)length, name,
		  names.text);
}

static int add_boards(struct sim_state *state, const char *spec)
{
	for (bool more = true; more; spec++) {
		size_t length = strcspn(spec, "+,");
		const struct board_entry *entry = boards_find(spec, length);

		if (!entry) {
			refuse_board(spec, length);
			return -EINVAL;
		}
		if (state->gpu_count == SIM_GPU_MAX) {
			log_error("a simulated board has at most %d GPUs", SIM_GPU_MAX);
			return -EINVAL;
		}
		if (board_has_driver(state, SINGLE_GPU_DRIVERS & 1U << entry->hardware.driver)) {
			log_error("a board has only one GPU with the driver of %s; leave it out",
				  entry->name);
			return -EINVAL;
		}
		state->gpus[state->gpu_count++].hardware = entry->hardware;
		spec += length;
		more = *spec == '+';
	}
	return 0;
}

/* Joined boards may use the same address; a later device gets another first digit. */
static void rename_device(char *device, uint32_t index)
{
	char *slash = strrchr(device, '/');

	if (device[0])
		*(slash ? slash + 1 : device) = (char)('a' + index);
}

static void avoid_clashes(struct sim_state *state, uint32_t index)
{
	struct sim_hardware *hardware = &state->gpus[index].hardware;

	for (uint32_t i = 0; i < index; i++) {
		const struct sim_hardware *earlier = &state->gpus[i].hardware;

		if (strcmp(strrchr(TREE_TEXT("/%s", earlier->device), '/'),
			   strrchr(TREE_TEXT("/%s", hardware->device), '/')) == 0)
			rename_device(hardware->device, index);
		if (strcmp(earlier->display, hardware->display) == 0)
			rename_device(hardware->display, index + 1);
	}
}

/* A display controller probes first and takes the lower card. msm is one DRM device for both. */
static void number_nodes(struct sim_state *state)
{
	int32_t card = 0;
	int32_t render = FIRST_RENDER_MINOR;

	for (uint32_t i = 0; i < state->gpu_count; i++) {
		struct sim_gpu *gpu = &state->gpus[i];
		bool drm = sim_driver_names[gpu->hardware.driver].drm;
		bool display = gpu->hardware.display[0] && gpu->hardware.driver != SIM_MSM;

		avoid_clashes(state, i);
		gpu->display_minor = display ? card++ : NO_NODE;
		gpu->card_minor = drm ? card++ : NO_NODE;
		gpu->render_minor = drm ? render++ : NO_NODE;
	}
}

/* The model is not linked with the catalog, so it gets its own copy of the groups. */
static void describe_adreno(struct sim_gpu *gpu)
{
	struct adreno_chip chip = adreno_identify(gpu->hardware.chip_id);
	struct adreno *adreno = &gpu->adreno;
	const struct adreno_group *group;

	adreno->generation = chip.generation;
	adreno->collapses = chip.collapses && gpu->hardware.kernel >= LINUX(7, 2);
	gpu->timeline.autosuspend_ns =
		chip.generation == ADRENO_A5XX ? A5XX_AUTOSUSPEND_NS : ADRENO_AUTOSUSPEND_NS;
	while ((group = adreno_get_group(chip.generation, adreno->group_count))) {
		struct counter_group *copy = &adreno->groups[adreno->group_count++];

		*copy = (struct counter_group){ .slot_count = group->slot_count,
						.kernel_slots = group->reserved_slots,
						.select_register = group->select_register,
						.counter_register = group->counter_register };
		memcpy(copy->name, group->name, sizeof(group->name));
	}
	adreno_init(gpu);
}

static int start_gpu(struct sim_gpu *gpu, const struct workload *workload)
{
	struct timeline *timeline = &gpu->timeline;

	gpu->bound = true;
	gpu->timeout_ns = NS_PER_S;
	timeline->now_ns = clock_ns(CLOCK_MONOTONIC);
	timeline->top_hz = gpu->hardware.clock_steps_hz[clock_step_count(&gpu->hardware) - 1];
	timeline->autosuspend_ns = AUTOSUSPEND_NS;
	timeline->stage = STAGE_REST;
	timeline_play(timeline, FRAMES_FOREVER);
	workload_apply(workload, gpu);
	sim_apply_controls(gpu);
	if (gpu->hardware.driver == SIM_PANFROST) {
		if (!mali_powered_cores(&gpu->hardware)) {
			log_error("simulated board: shader_present has no core in the first group");
			return -EINVAL;
		}
		/* From 7.2, an unknown product id fails the probe. */
		gpu->bound = gpu->hardware.kernel < LINUX(7, 2) ||
			     mali_find_model(gpu->hardware.product_id);
		panfrost_init(gpu);
		return mali_set_rates(gpu, workload);
	}
	if (gpu->hardware.driver == SIM_MSM) {
		describe_adreno(gpu);
		return adreno_set_rates(gpu, workload);
	}
	return 0;
}

int assembly_follow_binding(const struct sim_board *board, uint32_t index)
{
	const struct sim_gpu *gpu = &board->state->gpus[index];
	struct tree tree = { .folder_fd = board->folder_fd, .removing = !gpu->bound };

	if (gpu->bound)
		sysfs_describe_module(&tree, gpu, index);
	sysfs_describe_binding(&tree, gpu, index);
	return tree.error;
}

/* `replay` is NULL for a described board. Asking for a workload sets a bundle's samples aside. */
static int set_up_gpu(struct sim_board *board, uint32_t index, const char *settings,
		      const struct replay *replay)
{
	struct setup setup = { board, &board->state->gpus[index], .clients = true };
	struct tree tree = { .folder_fd = board->folder_fd };
	int error = settings_apply(&setup, settings, SETTINGS_DESIGN);

	if (!error)
		error = start_gpu(setup.gpu, setup.workload ? setup.workload : workloads_get(0));
	if (!error && replay && !setup.workload)
		replay_samples(replay, index, setup.gpu);
	if (!error)
		error = settings_apply(&setup, settings, SETTINGS_START);
	if (error)
		return error;
	sysfs_describe_device(&tree, setup.gpu, index);
	procfs_describe(&tree, setup.gpu, index, setup.clients);
	return tree.error ? tree.error : assembly_follow_binding(board, index);
}

/* The length of the bundle's path that begins `spec`, or 0. A board's name wins over a file's. */
static size_t find_bundle(const char *spec, char path[PATH_MAX])
{
	if (boards_find(spec, strcspn(spec, "+,")))
		return 0;
	text_copy(path, PATH_MAX, spec);
	if (access(path, F_OK) != 0)
		path[strcspn(path, ",")] = '\0';
	return strchr(path, '/') || access(path, F_OK) == 0 ? strlen(path) : 0;
}

int assembly_build(struct sim_board *board, const char *spec)
{
	struct replay replay = {};
	char path[PATH_MAX];
	size_t path_length = find_bundle(spec, path);
	const char *comma = strchr(spec + path_length, ',');
	int error = path_length ? replay_open(&replay, path, board->state)
				: add_boards(board->state, spec);

	number_nodes(board->state);
	for (uint32_t i = 0; !error && i < board->state->gpu_count; i++)
		error = set_up_gpu(board, i, comma ? comma + 1 : "",
				   path_length ? &replay : nullptr);
	replay_close(&replay);
	return error;
}
