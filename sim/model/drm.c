#include "sim/model/drm.h"

#include "base/array.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* How far past the end of the state file slot 0 is positioned. FIONREAD gives minus that. */
#define FIRST_SLOT_OVERSHOOT 0x5eed0000
#define NUMBER_VERSION 0x00
#define ARGUMENT_MAX_BYTES 128
#define REQUEST_BYTES(request) ((request) >> 16 & 0x3fff)
#define REQUEST_COPIES_IN (1U << 30)
#define REQUEST_COPIES_OUT (1U << 31)

struct version_text {
	size_t length;
	char *text;
};

struct version_request {
	int major, minor, patch;
	struct version_text name, date, description;
};

static struct flock slot_lock(short type, int32_t slot)
{
	return (struct flock){ .l_type = type, .l_whence = SEEK_SET, .l_start = slot, .l_len = 1 };
}

static void release(struct sim_board *board, struct sim_file *file)
{
	struct sim_gpu *gpu = &board->state->gpus[file->gpu];

	if (file->binding != gpu->binding)
		return;
	if (gpu->hardware.driver == SIM_PANFROST)
		panfrost_close(gpu, file);
	if (gpu->hardware.driver == SIM_MSM)
		msm_close(gpu, file);
}

void sim_drm_reap(struct sim_board *board)
{
	struct sim_state *state = board->state;

	for (uint32_t i = 0; i < state->gpu_count; i++)
		sim_advance(board, &state->gpus[i]);
	for (struct sim_file *file = state->files; file < state->files + SIM_FILE_MAX; file++) {
		struct flock lock = slot_lock(F_WRLCK, file->slot);

		if (file->open && fcntl(board->state_fd, F_OFD_GETLK, &lock) == 0 &&
		    lock.l_type == F_UNLCK) {
			release(board, file);
			file->open = false;
		}
	}
}

void sim_drm_unbind(struct sim_board *board, struct sim_gpu *gpu)
{
	struct sim_state *state = board->state;

	for (struct sim_file *file = state->files; file < state->files + SIM_FILE_MAX; file++)
		if (file->open && &state->gpus[file->gpu] == gpu)
			release(board, file);
	gpu->binding++;
}

int sim_drm_add_file(struct sim_board *board, uint32_t gpu, int flags, struct sim_file **file)
{
	struct sim_state *state = board->state;
	int32_t slot = 0;

	while (slot < SIM_FILE_MAX && state->files[slot].open)
		slot++;
	if (slot == SIM_FILE_MAX)
		return -EMFILE;

	struct flock lock = slot_lock(F_RDLCK, slot);
	int fd = openat(board->folder_fd, SIM_STATE_FILE, flags);
	if (fd < 0)
		return -errno;
	if (lseek(fd, FIRST_SLOT_OVERSHOOT + slot, SEEK_END) < 0 ||
	    fcntl(fd, F_OFD_SETLK, &lock) < 0) {
		int error = -errno;

		close(fd);
		return error;
	}
	*file = &state->files[slot];
	**file = (struct sim_file){ .open = true,
				    .slot = slot,
				    .minor = NO_NODE,
				    .gpu = gpu,
				    .binding = state->gpus[gpu].binding };
	return fd;
}

static int open_node(struct sim_board *board, int minor, int flags)
{
	for (uint32_t i = 0; i < board->state->gpu_count; i++) {
		struct sim_gpu *gpu = &board->state->gpus[i];
		bool own = gpu->bound && (minor == gpu->render_minor || minor == gpu->card_minor);
		struct sim_file *file = nullptr;

		if (!own && minor != gpu->display_minor)
			continue;

		int fd = sim_drm_add_file(board, i, flags, &file);
		if (!file)
			return fd;
		file->minor = minor;
		gpu->opens += own;
		/* It is the close that wakes a real Mali, but closes are only noticed later. */
		if (own && gpu->hardware.driver == SIM_PANFROST)
			timeline_wake(&gpu->timeline);
		return fd;
	}
	return -ENXIO;
}

int sim_drm_open(struct sim_board *board, int minor, int flags)
{
	sim_lock(board);
	sim_drm_reap(board);
	int fd = open_node(board, minor, flags & (O_ACCMODE | O_CLOEXEC | O_NONBLOCK));
	sim_unlock(board);
	return fd;
}

struct sim_file *sim_drm_find(struct sim_board *board, int fd)
{
	int remaining = 0;

	if (ioctl(fd, FIONREAD, &remaining) < 0)
		return nullptr;

	int64_t slot = -(int64_t)remaining - FIRST_SLOT_OVERSHOOT;
	return slot >= 0 && slot < SIM_FILE_MAX ? &board->state->files[slot] : nullptr;
}

static int driver_minor_version(const struct sim_hardware *hardware)
{
	bool recent = hardware->kernel >= LINUX(7, 2);

	switch (hardware->driver) {
	case SIM_PANFROST:
		return recent ? 6 : 2;
	case SIM_MSM:
		return recent ? 13 : hardware->kernel >= LINUX(6, 12) ? 12 : 9;
	case SIM_PANTHOR:
		return recent ? 8 : 0;
	default:
		return 0;
	}
}

static void give_text(struct version_text *out, const char *text)
{
	if (out->text)
		memcpy(out->text, text, MIN(out->length, strlen(text)));
	out->length = strlen(text);
}

static int give_version(const struct sim_hardware *hardware, bool display,
			struct version_request *version)
{
	version->major = 1;
	version->minor = display ? 0 : driver_minor_version(hardware);
	version->patch = 0;
	give_text(&version->name,
		  display ? hardware->display_driver : sim_driver_names[hardware->driver].drm);
	give_text(&version->date, "0");
	give_text(&version->description, "simulated");
	return 0;
}

static int dispatch(struct sim_board *board, struct sim_file *file, uint32_t number, void *argument)
{
	struct sim_gpu *gpu = &board->state->gpus[file->gpu];
	bool display = file->minor == gpu->display_minor;

	if (file->minor == NO_NODE)
		return -ENOTTY;
	if (!display && file->binding != gpu->binding)
		return -ENODEV;
	if (number == NUMBER_VERSION)
		return give_version(&gpu->hardware, display, argument);
	sim_advance(board, gpu);
	if (!display && gpu->hardware.driver == SIM_PANFROST)
		return panfrost_ioctl(board, file, number, argument);
	if (!display && gpu->hardware.driver == SIM_MSM)
		return msm_ioctl(board, file, number, argument);
	return -EINVAL;
}

/* As DRM does: dispatches on the low byte, and zero-extends the caller's struct. */
int sim_drm_ioctl(struct sim_board *board, struct sim_file *file, uint32_t request, void *argument)
{
	uint64_t copy[ARGUMENT_MAX_BYTES / sizeof(uint64_t)] = {};
	size_t bytes = MIN(REQUEST_BYTES(request), sizeof(copy));

	if (sim_bad_pointer((uintptr_t)argument))
		return -EFAULT;
	if (request & REQUEST_COPIES_IN)
		memcpy(copy, argument, bytes);
	sim_lock(board);
	int result = dispatch(board, file, request & UINT8_MAX, copy);
	sim_unlock(board);
	if (request & REQUEST_COPIES_OUT)
		memcpy(argument, copy, bytes);
	return result;
}
