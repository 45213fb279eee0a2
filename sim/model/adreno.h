/* An Adreno's counter slots, and the two ways that msm lets a program reach them. */
#pragma once

#include "catalog/adreno.h"

#include <sys/types.h>

#define ADRENO_COUNTER(group, selector) ((group) * ADRENO_SELECTORS + (selector) % ADRENO_SELECTORS)
#define ADRENO_SLOT_MAX (ADRENO_MAX_GROUPS * ADRENO_MAX_SLOTS)

#define MSM_FIFO_MAX_SHIFT 20
#define MSM_BO_MAX 16
#define MSM_COMMAND_MAX 4
/* A multiple of every page size, because programs map it. */
#define MSM_PAGE_BYTES 0x10000
#define MSM_FILE_MEMORY_BYTES (MSM_BO_MAX * MSM_PAGE_BYTES)

struct sim_board;
struct sim_file;
struct sim_gpu;

struct counter_group {
	char name[16];
	uint32_t slot_count;
	uint32_t kernel_slots;	/* the lowest */
	uint32_t foreign_slots; /* reserved by a program outside the board */
	uint32_t select_register;
	uint32_t counter_register;
};

struct counter_slot {
	uint32_t counter; /* ADRENO_COUNTER() of what it selects */
	bool streamed;
	bool has_reading;
	uint64_t reading; /* the last that was delivered */
	uint64_t offset;  /* its value less the counter's total */
};

struct msm_bo {
	uint32_t offset; /* in its file's memory */
	uint32_t bytes;
};

struct msm_file {
	uint32_t sysprof;
	uint32_t queue_count; /* besides queue 0 */
	uint32_t fence;	      /* the last issued */
	uint32_t bo_count;
	uint32_t used_bytes;
	struct msm_bo bos[MSM_BO_MAX]; /* handles count from 1 */
	uint8_t reserved_slots[ADRENO_MAX_GROUPS];
};

/* A submission that waits for the application's present job to end. */
struct msm_job {
	int32_t file; /* or NO_FILE */
	uint64_t due_ns;
	bool zeroes_counters;
	uint32_t writable_bos; /* a bit for each, from handle 1 */
	uint32_t command_count;
	struct msm_bo commands[MSM_COMMAND_MAX];
};

struct msm_stream {
	int32_t file; /* or NO_FILE */
	uint64_t period_ns;
	uint64_t due_ns;
	uint32_t seqno;
	uint64_t frames_seen;
	uint32_t fifo_bytes;
	uint64_t written_bytes;
	uint64_t read_bytes;
	uint32_t slot_count;
	uint16_t slots[ADRENO_SLOT_MAX]; /* in the record's order */
	uint64_t fifo[(1U << MSM_FIFO_MAX_SHIFT) / sizeof(uint64_t)];
};

struct adreno {
	enum adreno_generation generation;
	bool collapses; /* between frames, unless SYSPROF is held */
	bool no_firmware;
	bool checks_capabilities;
	bool lose_next_job;
	bool hang_before_next_job;
	uint32_t sysprof_holds;
	uint64_t faults;
	uint64_t jobs;
	uint64_t streams;

	bool has_sample;
	uint64_t sample_busy_ns;  /* the timeline's, at the last sample taken */
	uint64_t fetched_busy_ns; /* and at the last that its reader has */

	uint32_t group_count;
	struct counter_group groups[ADRENO_MAX_GROUPS];
	struct counter_slot slots[ADRENO_SLOT_MAX]; /* ADRENO_MAX_SLOTS for each group */
	struct msm_job job;
	struct msm_stream stream;
};

/* The hardware. */
void adreno_init(struct sim_gpu *gpu);
void adreno_select(struct sim_gpu *gpu, uint32_t slot, uint32_t selector);
void adreno_zero_counters(struct sim_gpu *gpu);
/* What goes with the power: the totals, and every select but the stream's. */
void adreno_forget(struct sim_gpu *gpu);
/* The recovery from a hang. FAULTS shows it, unless another program that still runs caused it. */
void adreno_reset(struct sim_gpu *gpu);
void adreno_reset_for_another(struct sim_gpu *gpu);
/* The command processor's always-on counter, and the one of the stream and TIMESTAMP. */
uint64_t adreno_processor_ticks(const struct sim_gpu *gpu);
uint64_t adreno_stream_ticks(const struct sim_gpu *gpu);

/* Reading a slot adds its increase to the truth, unless the samples' chain was broken since. */
void adreno_begin_sample(struct sim_gpu *gpu);
uint64_t adreno_read_slot(struct sim_gpu *gpu, uint32_t slot, uint32_t noise);
void adreno_break_chain(struct sim_gpu *gpu);

/* The driver. */
int msm_ioctl(struct sim_board *board, struct sim_file *file, uint32_t number, void *argument);
void msm_close(struct sim_gpu *gpu, struct sim_file *file);
void msm_advance(struct sim_board *board, struct sim_gpu *gpu, uint64_t until_ns);
/* Whether the caller may set SYSPROF or open a stream. */
bool msm_is_privileged(const struct sim_gpu *gpu);

int msm_configure(struct sim_board *board, struct sim_file *file, void *argument);
void msm_stream_tick(const struct sim_board *board, struct sim_gpu *gpu);
void msm_stream_close(struct sim_gpu *gpu);
/* These two take the lock. `fd` is the stream's, and says whether to block. */
ssize_t msm_stream_read(struct sim_board *board, const struct sim_file *file, int fd, void *buffer,
			size_t bytes);
int msm_stream_poll(struct sim_board *board, const struct sim_file *file, int timeout_ms);

int msm_submit_ioctl(struct sim_board *board, struct sim_file *file, uint32_t number,
		     void *argument);
void msm_run_job(struct sim_board *board, struct sim_gpu *gpu);

/* Runs the job's packets. False after a violation, which faults the GPU. */
bool msm_execute(struct sim_board *board, struct sim_gpu *gpu, struct msm_bo commands);

#define MSM_PIPE_3D 0x10
#define MSM_FIRST_GPU_ADDRESS UINT64_C(0x100000000)
