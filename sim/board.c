#include "sim/board.h"

#include "base/folder.h"
#include "base/log.h"
#include "sim/assembly.h"
#include "sim/boards.h"
#include "sim/model/drm.h"
#include "sim/settings.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER_MODE 0755

int sim_board_create(const char *spec, const char *folder)
{
	struct sim_board board;
	bool made = mkdir(folder, FOLDER_MODE) == 0;
	int error = made && chmod(folder, FOLDER_MODE) == 0 ? 0 : -errno;

	if (!error)
		error = sim_attach(&board, folder, true);
	if (!error) {
		error = assembly_build(&board, spec);
		sim_detach(&board);
	}
	if (error && error != -EINVAL)
		log_error("cannot make a simulated board in %s: %s", folder, strerror(-error));
	if (error && made)
		folder_remove(folder);
	return error;
}

static int change_gpu(struct sim_board *board, uint32_t index, const char *settings)
{
	struct setup setup = { .board = board, .gpu = &board->state->gpus[index] };
	bool was_bound = setup.gpu->bound;

	sim_lock(board);
	sim_drm_reap(board);
	int error = settings_apply(&setup, settings, SETTINGS_RUNNING);
	sim_unlock(board);
	return error || setup.gpu->bound == was_bound ? error
						      : assembly_follow_binding(board, index);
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
