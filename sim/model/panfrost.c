#include "sim/model/panfrost.h"

#include "base/array.h"
#include "base/clock.h"
#include "sim/model/drm.h"

#include <errno.h>
#include <string.h>

#define NUMBER_GET_PARAM 0x44
#define NUMBER_ENABLE 0x46
#define NUMBER_DUMP 0x47

#define MASK_WORD 2
#define SATURATED_WORD 6 /* a counter on every model, and GPU_ACTIVE on most */
#define TIMER_HZ 24'000'000
#define V4_GROUP_BLOCKS 8
#define V4_GROUP_CORES 4
#define V4_TILER_BLOCK 4
#define V4_L2_BLOCK 5
#define V4_JOB_MANAGER_BLOCK 7

enum parameter {
	PARAM_PRODUCT_ID = 0,
	PARAM_SHADER_PRESENT = 2,
	PARAM_TILER_PRESENT = 3,
	PARAM_L2_PRESENT = 4,
	PARAM_L2_FEATURES = 8,
	PARAM_MEM_FEATURES = 11,
	PARAM_CORE_GROUPS = 38,
	PARAM_TIMESTAMP = 41,
	PARAM_TIMESTAMP_HZ = 42,
};

struct parameter_request {
	uint32_t parameter;
	uint32_t pad;
	uint64_t value;
};

struct enable_request {
	uint32_t enable;
	uint32_t counter_set;
};

static bool is_midgard(const struct sim_hardware *hardware)
{
	return !(hardware->product_id & 0xf000);
}

uint64_t mali_powered_cores(const struct sim_hardware *hardware)
{
	uint64_t l2_present = hardware->l2_present;

	if (l2_present == 1)
		return hardware->shader_present;
	return hardware->shader_present & ~(l2_present - 1) & (l2_present - 2);
}

static struct dump_block core_block(const struct sim_hardware *hardware, uint8_t bit)
{
	bool present = mali_powered_cores(hardware) >> bit & 1;

	return (struct dump_block){ present ? MALI_BLOCK_CORE : MALI_HOLE, bit };
}

static void lay_out_v4(struct panfrost *panfrost, const struct sim_hardware *hardware)
{
	panfrost->block_count =
		V4_GROUP_BLOCKS * (uint32_t)__builtin_popcount(hardware->l2_present);
	for (uint32_t i = 0; i < panfrost->block_count; i++)
		panfrost->blocks[i].type = MALI_HOLE;
	for (uint8_t bit = 0; bit < V4_GROUP_CORES; bit++)
		panfrost->blocks[bit] = core_block(hardware, bit);
	panfrost->blocks[V4_TILER_BLOCK].type = MALI_BLOCK_TILER;
	panfrost->blocks[V4_L2_BLOCK].type = MALI_BLOCK_L2;
	panfrost->blocks[V4_JOB_MANAGER_BLOCK].type = MALI_BLOCK_JOB_MANAGER;
}

static void lay_out_v5(struct panfrost *panfrost, const struct sim_hardware *hardware)
{
	struct dump_block *block = panfrost->blocks;

	block++->type = MALI_BLOCK_JOB_MANAGER;
	block++->type = MALI_BLOCK_TILER;
	for (uint32_t slice = 0; slice < mali_slices(hardware); slice++)
		*block++ = (struct dump_block){ MALI_BLOCK_L2, (uint8_t)slice };
	for (uint8_t bit = 0; bit < 64 && hardware->shader_present >> bit; bit++)
		*block++ = core_block(hardware, bit);
	panfrost->block_count = (uint32_t)(block - panfrost->blocks);
}

void panfrost_init(struct sim_gpu *gpu)
{
	uint32_t id = gpu->hardware.product_id;
	bool v4 = id == 0x600 || id == 0x620 || id == 0x720;

	(v4 ? lay_out_v4 : lay_out_v5)(&gpu->panfrost, &gpu->hardware);
	gpu->panfrost.owner = NO_FILE;
	gpu->panfrost.junk = true;
}

static uint64_t parameter_value(struct sim_gpu *gpu, uint32_t parameter)
{
	const struct sim_hardware *hardware = &gpu->hardware;

	switch (parameter) {
	case PARAM_PRODUCT_ID:
		return hardware->product_id;
	case PARAM_SHADER_PRESENT:
		return hardware->shader_present;
	case PARAM_TILER_PRESENT:
		return 1;
	case PARAM_L2_PRESENT:
		return hardware->l2_present;
	case PARAM_L2_FEATURES:
		return hardware->l2_features;
	case PARAM_MEM_FEATURES:
		return hardware->mem_features;
	case PARAM_CORE_GROUPS:
		return (uint64_t)__builtin_popcount(hardware->l2_present);
	case PARAM_TIMESTAMP:
		timeline_wake(&gpu->timeline);
		return gpu->timeline.now_ns / NS_PER_US * (TIMER_HZ / HZ_PER_MHZ);
	case PARAM_TIMESTAMP_HZ:
		return TIMER_HZ;
	default:
		return 0;
	}
}

static int get_parameter(struct sim_gpu *gpu, struct parameter_request *request)
{
	uint32_t last =
		gpu->hardware.kernel >= LINUX(7, 2) ? PARAM_TIMESTAMP_HZ : PARAM_TIMESTAMP - 1;

	if (request->pad || request->parameter > last)
		return -EINVAL;
	request->value = parameter_value(gpu, request->parameter);
	return 0;
}

/* Headers and holes, which no sample changes. A hole's junk even claims to be enabled. */
static void prepare_buffer(struct panfrost *panfrost)
{
	for (uint32_t i = 0; i < panfrost->block_count * MALI_BLOCK_WORDS; i++) {
		bool hole = panfrost->blocks[i / MALI_BLOCK_WORDS].type == MALI_HOLE;
		uint32_t word = i % MALI_BLOCK_WORDS;

		if (hole ? !panfrost->junk : word >= MALI_HEADER_WORDS)
			panfrost->buffer[i] = 0;
		else
			panfrost->buffer[i] = word == MASK_WORD ? UINT16_MAX : scramble(i);
	}
	panfrost->buffer_idle = true;
}

/* Puts what one block counted since it was last cleared into the buffer, and clears it. */
static void sample_work(struct sim_gpu *gpu, uint32_t first)
{
	struct panfrost *panfrost = &gpu->panfrost;

	for (uint32_t i = first + MALI_HEADER_WORDS; i < first + MALI_BLOCK_WORDS; i++) {
		uint64_t total = sim_counter_total(gpu, i);
		uint64_t count = total - panfrost->cleared[i];

		panfrost->buffer[i] = (uint32_t)(panfrost->wraps ? count : MIN(count, UINT32_MAX));
		panfrost->cleared[i] = total;
	}
}

static void sample_noise(uint32_t *restrict words, const uint32_t *restrict floors,
			 const uint32_t *restrict noise)
{
	for (size_t i = MALI_HEADER_WORDS; i < MALI_BLOCK_WORDS; i++)
		words[i] = sim_noise(floors[i], noise[i]);
}

/* Returns the busy time that the sample covers. */
static uint64_t take_sample(const struct sim_state *state, struct sim_gpu *gpu)
{
	struct panfrost *panfrost = &gpu->panfrost;
	uint64_t busy_ns = gpu->timeline.busy_ns - panfrost->cleared_busy_ns;
	bool idle = gpu->noisy ? gpu->timeline.stage == STAGE_REST : !busy_ns;

	panfrost->cleared_busy_ns = gpu->timeline.busy_ns;
	if (idle && panfrost->buffer_idle)
		return busy_ns;
	for (uint32_t block = 0; block < panfrost->block_count; block++) {
		uint32_t first = block * MALI_BLOCK_WORDS;

		if (panfrost->blocks[block].type == MALI_HOLE)
			continue;
		if (idle)
			memset(&panfrost->buffer[first + MALI_HEADER_WORDS], 0,
			       (MALI_BLOCK_WORDS - MALI_HEADER_WORDS) * sizeof(uint32_t));
		else if (gpu->noisy)
			sample_noise(&panfrost->buffer[first], &gpu->noise_floors[first],
				     &state->noise[scramble(gpu->samples * MALI_DUMP_MAX_BLOCKS +
							    block) %
						   SIM_NOISE_WORDS]);
		else
			sample_work(gpu, first);
	}
	panfrost->buffer_idle = idle;
	return busy_ns;
}

static int time_out(struct sim_board *board, const struct sim_gpu *gpu)
{
	int error = sim_sleep(board, gpu->timeout_ns);

	return error ? error : -ETIMEDOUT;
}

static void disable(struct sim_gpu *gpu)
{
	gpu->panfrost.owner = NO_FILE;
	gpu->panfrost.disables++;
	timeline_hold_power(&gpu->timeline, false);
}

static int enable(struct sim_board *board, struct sim_gpu *gpu, const struct sim_file *file)
{
	struct panfrost *panfrost = &gpu->panfrost;

	if (panfrost->owner == file->slot && !panfrost->wants_enable)
		return 0;
	sim_drm_reap(board);
	if (panfrost->owner != file->slot && (panfrost->owner != NO_FILE || gpu->taken))
		return -EBUSY;
	timeline_wake(&gpu->timeline);

	int error =
		panfrost->interrupts_masked ? -ETIMEDOUT : sim_take_failure(&gpu->start_failure);
	if (error == -ETIMEDOUT)
		time_out(board, gpu);
	if (error)
		return error;
	if (panfrost->owner == NO_FILE)
		timeline_hold_power(&gpu->timeline, true);
	panfrost->owner = file->slot;
	panfrost->setup_lost = panfrost->wants_enable = false;
	panfrost->enables++;
	take_sample(board->state, gpu);
	prepare_buffer(panfrost);
	return 0;
}

static int switch_counters(struct sim_board *board, struct sim_gpu *gpu,
			   const struct sim_file *file, const struct enable_request *request)
{
	if (!board->state->unstable_ioctls)
		return -ENOSYS;
	if (request->counter_set > (is_midgard(&gpu->hardware) ? 0U : 1U))
		return -EINVAL;
	if (request->enable)
		return enable(board, gpu, file);
	if (gpu->panfrost.owner != file->slot)
		return -EINVAL;
	disable(gpu);
	return 0;
}

static void saturate(struct panfrost *panfrost)
{
	for (uint32_t block = 0; block < panfrost->block_count; block++)
		if (panfrost->blocks[block].type == MALI_BLOCK_JOB_MANAGER)
			panfrost->buffer[block * MALI_BLOCK_WORDS + SATURATED_WORD] = UINT32_MAX;
	panfrost->saturate_next = panfrost->buffer_idle = false;
}

static void count_delivered(struct sim_gpu *gpu, uint64_t busy_ns)
{
	const struct panfrost *panfrost = &gpu->panfrost;
	size_t words = panfrost->buffer_idle ? 0 : panfrost->block_count * MALI_BLOCK_WORDS;

	for (size_t i = 0; i < words; i++)
		gpu->delivered[i] += panfrost->buffer[i];
	gpu->samples++;
	gpu->sampled_busy_ns += busy_ns;
}

/* Fills the kernel's buffer. A sample that was taken but not delivered is lost. */
static int fill_buffer(struct sim_board *board, struct sim_gpu *gpu, uint64_t address)
{
	struct panfrost *panfrost = &gpu->panfrost;

	if (panfrost->wants_enable)
		return -EIO;
	if (panfrost->interrupts_masked ||
	    (panfrost->setup_lost && panfrost->reset_mode == RESET_TIMEOUT))
		return time_out(board, gpu);
	if (panfrost->setup_lost) {
		if (panfrost->reset_mode == RESET_ZERO)
			memset(panfrost->buffer, 0,
			       sizeof(uint32_t) * MALI_BLOCK_WORDS * panfrost->block_count);
		gpu->failed_samples++;
		return sim_bad_pointer(address) ? -EFAULT : 0;
	}
	if (panfrost->restart_next)
		take_sample(board->state, gpu);
	panfrost->restart_next = false;

	uint64_t busy_ns = take_sample(board->state, gpu);
	int error = sim_take_failure(&gpu->sample_failure);
	if (error == -ETIMEDOUT)
		return time_out(board, gpu);
	if (!error && panfrost->dump_ns)
		error = sim_sleep(board, panfrost->dump_ns);
	panfrost->wants_enable = error == -EIO;
	if (error || sim_bad_pointer(address))
		return error ? error : -EFAULT;
	if (panfrost->saturate_next) {
		saturate(panfrost);
		gpu->failed_samples++;
	} else {
		count_delivered(gpu, busy_ns);
	}
	return 0;
}

static int dump(struct sim_board *board, struct sim_gpu *gpu, const struct sim_file *file,
		uint64_t address)
{
	if (!board->state->unstable_ioctls)
		return -ENOSYS;
	if (gpu->panfrost.owner != file->slot)
		return -EINVAL;

	int error = fill_buffer(board, gpu, address);
	if (error)
		gpu->failed_samples++;
	else
		memcpy(sim_pointer(address), gpu->panfrost.buffer,
		       sizeof(uint32_t) * MALI_BLOCK_WORDS * gpu->panfrost.block_count);
	return error;
}

int panfrost_ioctl(struct sim_board *board, struct sim_file *file, uint32_t number, void *argument)
{
	struct sim_gpu *gpu = &board->state->gpus[file->gpu];

	switch (number) {
	case NUMBER_GET_PARAM:
		return get_parameter(gpu, argument);
	case NUMBER_ENABLE:
		return switch_counters(board, gpu, file, argument);
	case NUMBER_DUMP:
		return dump(board, gpu, file, *(const uint64_t *)argument);
	default:
		return -EINVAL;
	}
}

void panfrost_close(struct sim_gpu *gpu, const struct sim_file *file)
{
	if (gpu->panfrost.owner == file->slot)
		disable(gpu);
}

void panfrost_reset(struct sim_gpu *gpu)
{
	gpu->panfrost.setup_lost = true;
	gpu->panfrost.interrupts_masked = false;
}
