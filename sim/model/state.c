#include "sim/model/state.h"

#include "base/array.h"
#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Out of the way of programs that expect low numbers, as for socket activation. */
#define FIRST_PRIVATE_FD 500

const struct sim_driver_names sim_driver_names[SIM_DRIVER_COUNT] = {
	[SIM_PANFROST] = { "panfrost", "panfrost" },
	[SIM_MSM] = { "msm", "adreno" },
	[SIM_PANTHOR] = { "panthor", "panthor" },
	[SIM_V3D] = { "v3d", "v3d" },
	[SIM_LIMA] = { "lima", "lima" },
	[SIM_KBASE] = { nullptr, "mali" },
	[SIM_KGSL] = { nullptr, "kgsl-3d" },
};

static int open_private(int folder_fd, const char *path, int flags)
{
	int fd = openat(folder_fd, path, flags | O_CLOEXEC, 0644);

	if (fd < 0)
		return -errno;

	int moved = fcntl(fd, F_DUPFD_CLOEXEC, FIRST_PRIVATE_FD);
	if (moved < 0)
		return fd;
	close(fd);
	return moved;
}

static void init_state(struct sim_state *state)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(&state->lock, &attributes);
	pthread_mutexattr_destroy(&attributes);
	for (size_t i = 0; i < ARRAY_SIZE(state->noise); i++)
		state->noise[i] = scramble(i);
}

static int map_state(struct sim_board *board, bool create)
{
	struct stat status;

	board->state_fd = open_private(board->folder_fd, SIM_STATE_FILE,
				       O_RDWR | (create ? O_CREAT | O_EXCL : 0));
	if (board->state_fd < 0)
		return board->state_fd;
	if (create && (ftruncate(board->state_fd, SIM_STATE_FILE_BYTES) < 0 ||
		       fchmod(board->state_fd, 0644) < 0))
		return -errno;
	if (fstat(board->state_fd, &status) < 0 || status.st_size != SIM_STATE_FILE_BYTES)
		return -EPROTO;

	struct sim_state *state = mmap(nullptr, SIM_STATE_FILE_BYTES, PROT_READ | PROT_WRITE,
				       MAP_SHARED, board->state_fd, 0);
	if (state == MAP_FAILED)
		return -errno;
	/* The file is mostly holes, which reading ahead would charge to the process's memory. */
	madvise(state, SIM_STATE_FILE_BYTES, MADV_RANDOM);
	if (create)
		init_state(state);
	board->state = state;
	return 0;
}

int sim_attach(struct sim_board *board, const char *folder, bool create)
{
	*board = (struct sim_board){ .state_fd = -1 };
	board->folder_fd = open_private(AT_FDCWD, folder, O_RDONLY | O_DIRECTORY);

	int error = board->folder_fd < 0 ? board->folder_fd : map_state(board, create);
	if (error)
		sim_detach(board);
	return error;
}

void sim_detach(struct sim_board *board)
{
	if (board->state)
		munmap(board->state, SIM_STATE_FILE_BYTES);
	if (board->state_fd >= 0)
		close(board->state_fd);
	if (board->folder_fd >= 0)
		close(board->folder_fd);
	*board = (struct sim_board){ .folder_fd = -1, .state_fd = -1 };
}

void sim_lock(struct sim_board *board)
{
	if (pthread_mutex_lock(&board->state->lock) == EOWNERDEAD)
		pthread_mutex_consistent(&board->state->lock);
}

void sim_unlock(struct sim_board *board)
{
	pthread_mutex_unlock(&board->state->lock);
}

int sim_sleep(struct sim_board *board, uint64_t ns)
{
	struct timespec deadline = timespec_from_ns(clock_ns(CLOCK_MONOTONIC) + ns);

	sim_unlock(board);
	int error = clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, nullptr);
	sim_lock(board);
	return -error;
}

void sim_violation(struct sim_board *board, const char *format, ...)
{
	va_list arguments;

	if (board->state->violations++)
		return;
	va_start(arguments, format);
	vsnprintf(board->state->first_violation, SIM_TEXT_BYTES, format, arguments);
	va_end(arguments);
}

void sim_advance(struct sim_board *board, struct sim_gpu *gpu)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (gpu->hardware.driver == SIM_MSM) {
		msm_advance(board, gpu, now_ns);
		return;
	}
	/* Resuming resets a Mali, which unmasks its interrupts. */
	while (timeline_run(&gpu->timeline, now_ns))
		gpu->panfrost.interrupts_masked = false;
}

uint64_t sim_clock_limit_hz(const struct sim_gpu *gpu)
{
	uint32_t top = clock_step_count(&gpu->hardware) - 1;

	return gpu->hardware.clock_steps_hz[top - MIN(top, gpu->cooling_state)];
}

void sim_apply_controls(struct sim_gpu *gpu)
{
	struct timeline *timeline = &gpu->timeline;

	timeline->clock_hz =
		gpu->cooling_state ? MIN(gpu->wanted_hz, sim_clock_limit_hz(gpu)) : gpu->wanted_hz;
	if (gpu->hardware.driver == SIM_PANFROST)
		timeline->jobs_timed = gpu->profiling;
	else if (gpu->hardware.driver == SIM_PANTHOR)
		timeline->jobs_timed = gpu->profiling & PANTHOR_PROFILE_TIME;
	else
		timeline->jobs_timed = true;
}
