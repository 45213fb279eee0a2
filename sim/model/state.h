/* A board's state: one file that every process on the board maps. It holds no pointer. */
#pragma once

#include "sim/model/adreno.h"
#include "sim/model/hardware.h"
#include "sim/model/panfrost.h"
#include "sim/model/timeline.h"

#include <pthread.h>
#include <sys/param.h>

#define SIM_STATE_FILE "state"
#define SIM_GPU_MAX 4
#define SIM_FILE_MAX 64
#define SIM_COUNTER_MAX (ADRENO_MAX_GROUPS * ADRENO_SELECTORS)
#define SIM_NOISE_WORDS 1024
#define SIM_NOISE_RUN MALI_BLOCK_WORDS /* can be read from any starting word */
#define SIM_TEXT_BYTES 160
#define NO_FILE (-1)
#define NO_NODE (-1)
#define DRM_NODE_MAJOR 226
#define FIRST_RENDER_MINOR 128

static_assert(SIM_COUNTER_MAX >= MALI_DUMP_MAX_WORDS, "a counter for each word of a dump");

/* The bits of panthor's `profiling`. */
enum {
	PANTHOR_PROFILE_CYCLES = 1,
	PANTHOR_PROFILE_TIME = 2,
	PANTHOR_PROFILE_ALL = PANTHOR_PROFILE_CYCLES | PANTHOR_PROFILE_TIME,
};

/* The next `count` calls of one kind fail. */
struct sim_failure {
	int32_t error;
	uint32_t count;
};

struct sim_gpu {
	struct timeline timeline;
	bool bound;
	bool taken;	  /* a program outside the board holds the counters */
	bool noisy;	  /* counters are noise for benchmarks, and not a function of cycles */
	bool kept_awake;  /* as with "on" in power/control */
	uint32_t binding; /* files from an earlier one are dead */
	struct sim_failure start_failure;
	struct sim_failure sample_failure;
	uint64_t timeout_ns;

	uint64_t samples; /* delivered to the caller */
	uint64_t failed_samples;
	uint64_t sampled_busy_ns;
	uint64_t opens;

	struct sim_hardware hardware;
	int32_t render_minor;
	int32_t card_minor;
	int32_t display_minor;
	uint64_t wanted_hz; /* the governor's choice, before throttling */
	uint32_t cooling_state;
	int32_t millicelsius;
	uint32_t profiling;
	uint64_t profiling_writes;

	union {
		struct panfrost panfrost;
		struct adreno adreno;
	};

	/* By counter: a word of the dump on Mali, a group's selector on Adreno. */
	uint64_t delivered[SIM_COUNTER_MAX];
	uint32_t noise_floors[SIM_COUNTER_MAX];	     /* a power of two, or 0 for a silent counter */
	double rates[ACTIVITY_MAX][SIM_COUNTER_MAX]; /* per cycle */
};

/* An open file description. It lives as long as its lock on byte `slot` of the state file. */
struct sim_file {
	bool open;
	int32_t slot;
	int32_t minor;
	uint32_t gpu;
	uint32_t binding;
	struct msm_file msm;
};

struct sim_state {
	pthread_mutex_t lock;
	_Atomic uint64_t slept_ns; /* added to CLOCK_BOOTTIME */
	uint32_t gpu_count;
	_Atomic bool has_streams; /* one was opened at some time */
	bool unstable_ioctls;
	uint64_t switch_writes;
	uint64_t violations;
	char first_violation[SIM_TEXT_BYTES];
	struct sim_file files[SIM_FILE_MAX];
	uint32_t noise[SIM_NOISE_WORDS + SIM_NOISE_RUN];
	struct sim_gpu gpus[SIM_GPU_MAX];
};

/* Each file's buffers follow the state, at offsets that programs can map. */
#define SIM_MEMORY_OFFSET(slot)                                                                    \
	(roundup(sizeof(struct sim_state), MSM_PAGE_BYTES) + (size_t)(slot) * MSM_FILE_MEMORY_BYTES)
#define SIM_STATE_FILE_BYTES SIM_MEMORY_OFFSET(SIM_FILE_MAX)

static inline uint8_t *sim_file_memory(struct sim_state *state, int32_t slot)
{
	return (uint8_t *)state + SIM_MEMORY_OFFSET(slot);
}

/* One process's handle. Descriptors keep working when the folder's path no longer does. */
struct sim_board {
	struct sim_state *state;
	int folder_fd;
	int state_fd;
};

/* With `create`, makes a state with no GPU. -EPROTO for a board made by another build. */
int sim_attach(struct sim_board *board, const char *folder, bool create);
void sim_detach(struct sim_board *board);

/* Everything below needs the lock. */
void sim_lock(struct sim_board *board);
void sim_unlock(struct sim_board *board);

/* Lets go of the lock meanwhile. -EINTR if a signal handler ran. */
int sim_sleep(struct sim_board *board, uint64_t ns);

/* Records something that real hardware would not forgive. */
[[gnu::format(printf, 2, 3)]]
void sim_violation(struct sim_board *board, const char *format, ...);

/* Brings the GPU up to the present. */
void sim_advance(struct sim_board *board, struct sim_gpu *gpu);

/* The cap that the cooling state puts on the clock. */
uint64_t sim_clock_limit_hz(const struct sim_gpu *gpu);

/* Makes the timeline follow the wanted clock, the cooling state and `profiling`. */
void sim_apply_controls(struct sim_gpu *gpu);

/* The negative errno that is due, or 0. */
static inline int sim_take_failure(struct sim_failure *failure)
{
	if (!failure->count)
		return 0;
	failure->count--;
	return -failure->error;
}

/* All that a counter has ever counted. */
static inline uint64_t sim_counter_total(const struct sim_gpu *gpu, uint32_t counter)
{
	double total = 0;

	for (uint32_t i = 0; i < ACTIVITY_OF(gpu->timeline.scene_count, 0); i++)
		total += gpu->rates[i][counter] * (double)(int64_t)gpu->timeline.cycles[i];
	return (uint64_t)(int64_t)total;
}

/* From `floor` up to twice that; 0 for a floor of 0. */
static inline uint32_t sim_noise(uint32_t floor, uint32_t bits)
{
	return floor | (bits & (floor - (floor != 0)));
}
