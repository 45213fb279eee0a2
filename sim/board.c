#include "sim/board.h"

#include "base/clock.h"
#include "base/log.h"
#include "sim/boards.h"
#include "sim/model/drm.h"
#include "sim/rates.h"
#include "sim/settings.h"
#include "sim/tree.h"

#include <errno.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER_MODE 0755
#define FIRST_RENDER_MINOR 128
#define AUTOSUSPEND_NS (50 * NS_PER_MS)
#define ADRENO_AUTOSUSPEND_NS (66 * NS_PER_MS)
#define A5XX_AUTOSUSPEND_NS (250 * NS_PER_MS)
#define WALK_FDS 16

static const struct board_entry *find_board(const char *name, size_t length)
{
	struct name_list names = { "" };

	for (size_t i = 0; boards_get(i); i++) {
		const struct board_entry *entry = boards_get(i);

		if (strlen(entry->name) == length && strncmp(entry->name, name, length) == 0)
			return entry;
		name_list_add(&names, entry->name);
	}
	log_error("no simulated board or bundle '%.*s'; use one of %s", (int)length, name,
		  names.text);
	return NULL;
}

static int add_boards(struct sim_state *state, const char *spec)
{
	for (bool more = true; more; spec++) {
		size_t length = strcspn(spec, "+,");
		const struct board_entry *entry = find_board(spec, length);

		if (!entry)
			return -EINVAL;
		if (state->gpu_count == SIM_GPU_MAX) {
			log_error("a simulated board has at most %d GPUs", SIM_GPU_MAX);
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

static int start_gpu(struct setup *setup)
{
	struct sim_gpu *gpu = setup->gpu;
	struct timeline *timeline = &gpu->timeline;

	gpu->bound = true;
	gpu->timeout_ns = NS_PER_S;
	timeline->now_ns = clock_ns(CLOCK_MONOTONIC);
	timeline->top_hz = gpu->hardware.clock_steps_hz[clock_step_count(&gpu->hardware) - 1];
	timeline->autosuspend_ns = AUTOSUSPEND_NS;
	timeline->stage = STAGE_REST;
	timeline_play(timeline, FRAMES_FOREVER);
	workload_apply(setup->workload, gpu);
	sim_apply_controls(gpu);
	if (gpu->hardware.driver == SIM_PANFROST) {
		panfrost_init(gpu);
		return mali_set_rates(gpu, setup->workload);
	}
	if (gpu->hardware.driver == SIM_MSM) {
		describe_adreno(gpu);
		return adreno_set_rates(gpu, setup->workload);
	}
	return 0;
}

static int describe_binding(const struct sim_board *board, uint32_t index)
{
	const struct sim_gpu *gpu = &board->state->gpus[index];
	struct tree tree = { .folder_fd = board->folder_fd, .removing = !gpu->bound };

	if (gpu->bound)
		sysfs_describe_module(&tree, gpu, index);
	sysfs_describe_binding(&tree, gpu, index);
	return tree.error;
}

static int set_up_gpu(struct sim_board *board, uint32_t index, const char *settings)
{
	struct setup setup = { board, &board->state->gpus[index], workloads_get(0),
			       .clients = true };
	struct tree tree = { .folder_fd = board->folder_fd };
	int error = settings_apply(&setup, settings, SETTINGS_DESIGN);

	if (!error)
		error = start_gpu(&setup);
	if (!error)
		error = settings_apply(&setup, settings, SETTINGS_START);
	if (error)
		return error;
	sysfs_describe_device(&tree, setup.gpu, index);
	procfs_describe(&tree, setup.gpu, index, setup.clients);
	return tree.error ? tree.error : describe_binding(board, index);
}

static int populate(struct sim_board *board, const char *spec)
{
	const char *settings = strchr(spec, ',');
	int error = add_boards(board->state, spec);

	number_nodes(board->state);
	for (uint32_t i = 0; !error && i < board->state->gpu_count; i++)
		error = set_up_gpu(board, i, settings ? settings + 1 : "");
	return error;
}

int sim_board_create(const char *spec, const char *folder)
{
	struct sim_board board;
	bool made = mkdir(folder, FOLDER_MODE) == 0;
	int error = made && chmod(folder, FOLDER_MODE) == 0 ? 0 : -errno;

	if (!error)
		error = sim_attach(&board, folder, true);
	if (!error) {
		error = populate(&board, spec);
		sim_detach(&board);
	}
	if (error && error != -EINVAL)
		log_error("cannot make a simulated board in %s: %s", folder, strerror(-error));
	if (error && made)
		sim_board_remove(folder);
	return error;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status;
	(void)type;
	(void)walk;
	remove(path);
	return 0;
}

void sim_board_remove(const char *folder)
{
	nftw(folder, remove_entry, WALK_FDS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static int change_gpu(struct sim_board *board, uint32_t index, const char *settings)
{
	struct setup setup = { .board = board, .gpu = &board->state->gpus[index] };
	bool was_bound = setup.gpu->bound;

	sim_lock(board);
	sim_drm_reap(board);
	int error = settings_apply(&setup, settings, SETTINGS_RUNNING);
	sim_unlock(board);
	return error || setup.gpu->bound == was_bound ? error : describe_binding(board, index);
}

int sim_board_set(const char *folder, size_t gpu, const char *settings)
{
	struct sim_board board;
	int error = sim_attach(&board, folder, false);

	if (!error)
		error = gpu < board.state->gpu_count ? change_gpu(&board, (uint32_t)gpu, settings)
						     : -ENODEV;
	if (error && error != -EINVAL)
		log_error("cannot change GPU %zu of the board in %s: %s", gpu, folder,
			  strerror(-error));
	sim_detach(&board);
	return error;
}

static int find_model(char path[PATH_MAX])
{
	char program[PATH_MAX];
	char wanted[PATH_MAX + sizeof(SIM_LIBRARY_FROM_PROGRAM)];

	if (!realpath("/proc/self/exe", program))
		return -errno;
	snprintf(wanted, sizeof(wanted), "%s/" SIM_LIBRARY_FROM_PROGRAM, dirname(program));
	if (!realpath(wanted, path)) {
		log_error("the simulator is not installed: no %s", wanted);
		return -ENOENT;
	}
	/* The loader would skip it, and the real GPUs would pass for the board. */
	if (strpbrk(path, " :")) {
		log_error("cannot preload %s; install to a path with no space or colon", path);
		return -EINVAL;
	}
	return 0;
}

int sim_board_export(const char *folder)
{
	char model[PATH_MAX];
	int error = find_model(model);

	if (!error && (setenv("GPURING_SIM", folder, 1) < 0 || setenv("LD_PRELOAD", model, 1) < 0))
		error = -errno;
	return error;
}

void sim_board_list(FILE *out)
{
	fputs("Boards:\n", out);
	for (size_t i = 0; boards_get(i); i++) {
		const struct board_entry *entry = boards_get(i);

		fprintf(out, "  %-14s %s (Linux %u.%u)\n", entry->name, entry->description,
			LINUX_MAJOR(entry->hardware.kernel), LINUX_MINOR(entry->hardware.kernel));
	}
	fputs("Workloads:\n", out);
	for (size_t i = 0; workloads_get(i); i++)
		fprintf(out, "  %-14s %s\n", workloads_get(i)->name, workloads_get(i)->description);
}
