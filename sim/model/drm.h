/*
 * Open files of DRM nodes. Each is a real open file description of the state file, so the real
 * kernel handles dup(), fork(), descriptor passing and the last close. Its position names its slot.
 */
#pragma once

#include "sim/model/state.h"

/* These three take the lock themselves. */
int sim_drm_open(struct sim_board *board, int minor, int flags);
int sim_drm_ioctl(struct sim_board *board, struct sim_file *file, uint32_t request, void *argument);
/* The file behind a descriptor, or NULL. Costs one system call. */
struct sim_file *sim_drm_find(struct sim_board *board, int fd);

/* A descriptor of a new file, or a negative errno. */
int sim_drm_add_file(struct sim_board *board, uint32_t gpu, int flags, struct sim_file **file);

/* Advances every GPU, and releases what files closed since the last call held. */
void sim_drm_reap(struct sim_board *board);

/* Releases what every file of a GPU holds. They answer ENODEV from now on. */
void sim_drm_unbind(struct sim_board *board, struct sim_gpu *gpu);

/* The model cannot probe a pointer without a system call, so only the first page is bad. */
static inline bool sim_bad_pointer(uint64_t address)
{
	return address < 4096;
}

static inline void *sim_pointer(uint64_t address)
{
	return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr): the DRM ABI */
}
