/* panfrost's parameters and counter ioctls. */
#pragma once

#include "catalog/mali.h"
#include "sim/model/hardware.h"

#define MALI_HEADER_WORDS 4
#define MALI_DUMP_MAX_BLOCKS 82
#define MALI_DUMP_MAX_WORDS (MALI_DUMP_MAX_BLOCKS * MALI_BLOCK_WORDS)
#define MALI_HOLE MALI_BLOCK_COUNT

struct sim_board;
struct sim_file;
struct sim_gpu;

/* What dumps do once a reset has wiped the counter setup. */
enum reset_mode {
	RESET_TIMEOUT,
	RESET_STALE,
	RESET_ZERO,
};

struct dump_block {
	uint8_t type;	  /* an enum mali_block, or MALI_HOLE */
	uint8_t instance; /* the slice, or the core's bit in shader_present */
};

struct panfrost {
	uint32_t block_count;
	int32_t owner; /* a file's slot, or NO_FILE */

	bool setup_lost;
	bool wants_enable; /* EIO until then */
	bool interrupts_masked;
	bool wraps;
	bool junk;
	bool saturate_next;
	bool restart_next;
	bool buffer_idle;
	enum reset_mode reset_mode;
	uint64_t dump_ns;

	uint64_t cleared_busy_ns; /* the timeline's, when the counters were last cleared */
	uint64_t enables;
	uint64_t disables;

	struct dump_block blocks[MALI_DUMP_MAX_BLOCKS];
	uint32_t buffer[MALI_DUMP_MAX_WORDS];
	uint64_t cleared[MALI_DUMP_MAX_WORDS]; /* each counter's total at that moment */
};

static inline uint32_t mali_slices(const struct sim_hardware *hardware)
{
	return (hardware->mem_features >> 8 & 15) + 1;
}

static inline uint32_t mali_mem_features(uint32_t slices)
{
	return (slices - 1) << 8 | 1;
}

static inline uint32_t mali_bus_bytes(const struct sim_hardware *hardware)
{
	return (1U << (hardware->l2_features >> 24)) / 8;
}

/* The cores that have power: only the first group's. */
uint64_t mali_powered_cores(const struct sim_hardware *hardware);

/* Lays out the dump for the GPU's hardware. */
void panfrost_init(struct sim_gpu *gpu);

int panfrost_ioctl(struct sim_board *board, struct sim_file *file, uint32_t number, void *argument);
void panfrost_close(struct sim_gpu *gpu, const struct sim_file *file);
void panfrost_reset(struct sim_gpu *gpu);
