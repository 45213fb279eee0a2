/* Buffers, queues, submissions and fences. */
#include "base/array.h"
#include "base/clock.h"
#include "sim/model/drm.h"

#include <errno.h>
#include <string.h>

#define NUMBER_GEM_NEW 0x42
#define NUMBER_GEM_INFO 0x43
#define NUMBER_GEM_SUBMIT 0x46
#define NUMBER_WAIT_FENCE 0x47
#define NUMBER_QUEUE_NEW 0x4a

#define INFO_MMAP_OFFSET 0
#define INFO_GPU_ADDRESS 1
#define BO_READ 1U
#define BO_WRITE 2U
#define COMMAND_BUFFER 1
#define PRIORITY_COUNT 3
#define GPU_PAGE_BYTES 4096

struct new_request {
	uint64_t bytes;
	uint32_t flags, handle;
};

struct info_request {
	uint32_t handle, question;
	uint64_t value;
	uint32_t length, pad;
};

struct queue_request {
	uint32_t flags, priority, id;
};

struct submit_request {
	uint32_t flags, fence, bo_count, command_count;
	uint64_t bos, commands;
	int32_t fence_fd;
	uint32_t queue;
};

struct bo_entry {
	uint32_t flags, handle;
	uint64_t presumed_address;
};

struct command_entry {
	uint32_t type, bo_index, offset, bytes;
	uint32_t pad, relocation_count;
	uint64_t relocations;
};

struct wait_request {
	uint32_t fence, flags;
	int64_t seconds, nanoseconds;
	uint32_t queue;
};

static struct msm_bo *find_bo(struct msm_file *file, uint32_t handle)
{
	return handle >= 1 && handle <= file->bo_count ? &file->bos[handle - 1] : nullptr;
}

static int new_bo(struct sim_state *state, struct sim_file *file, struct new_request *request)
{
	struct msm_file *own = &file->msm;

	if (!request->bytes)
		return -EINVAL;
	if (own->bo_count == MSM_BO_MAX || request->bytes > MSM_FILE_MEMORY_BYTES - own->used_bytes)
		return -ENOMEM;

	struct msm_bo bo = { own->used_bytes, roundup((uint32_t)request->bytes, GPU_PAGE_BYTES) };
	memset(sim_file_memory(state, file->slot) + bo.offset, 0, bo.bytes);
	own->used_bytes += roundup(bo.bytes, MSM_PAGE_BYTES);
	own->bos[own->bo_count++] = bo;
	request->handle = own->bo_count;
	return 0;
}

/* A node's descriptor is one of the state file, so the real mmap() reaches the buffer. */
static int describe_bo(struct sim_file *file, struct info_request *request)
{
	const struct msm_bo *bo = find_bo(&file->msm, request->handle);

	if (request->pad || request->length || request->question > INFO_GPU_ADDRESS)
		return -EINVAL;
	if (!bo)
		return -ENOENT;
	request->value =
		bo->offset + (request->question == INFO_MMAP_OFFSET ? SIM_MEMORY_OFFSET(file->slot)
								    : MSM_FIRST_GPU_ADDRESS);
	return 0;
}

static int new_queue(struct msm_file *file, struct queue_request *request)
{
	if (request->flags || request->priority >= PRIORITY_COUNT)
		return -EINVAL;
	request->id = ++file->queue_count;
	return 0;
}

static int add_commands(struct msm_file *file, const struct submit_request *request,
			struct msm_job *job)
{
	const struct bo_entry *bos = sim_pointer(request->bos);
	const struct command_entry *entries = sim_pointer(request->commands);

	for (uint32_t i = 0; i < request->bo_count; i++) {
		if (!bos[i].flags || bos[i].flags & ~(BO_READ | BO_WRITE) ||
		    !find_bo(file, bos[i].handle))
			return -EINVAL;
		if (bos[i].flags & BO_WRITE)
			job->writable_bos |= 1U << (bos[i].handle - 1);
	}
	for (const struct command_entry *entry = entries; entry < entries + request->command_count;
	     entry++) {
		if (entry->type != COMMAND_BUFFER || entry->bo_index >= request->bo_count ||
		    entry->relocation_count || !entry->bytes ||
		    (entry->bytes | entry->offset) % sizeof(uint32_t))
			return -EINVAL;

		const struct msm_bo *bo = find_bo(file, bos[entry->bo_index].handle);
		if ((uint64_t)entry->offset + entry->bytes > bo->bytes)
			return -EINVAL;
		job->commands[job->command_count++] =
			(struct msm_bo){ bo->offset + entry->offset, entry->bytes };
	}
	return 0;
}

void msm_run_job(struct sim_board *board, struct sim_gpu *gpu)
{
	struct adreno *adreno = &gpu->adreno;
	bool survived = !adreno->lose_next_job;

	timeline_wake(&gpu->timeline);
	if (adreno->hang_before_next_job)
		adreno_reset_for_another(gpu);
	adreno->lose_next_job = adreno->hang_before_next_job = false;
	if (adreno->job.zeroes_counters)
		adreno_zero_counters(gpu);
	if (survived)
		adreno_begin_sample(gpu);
	for (uint32_t i = 0; survived && i < adreno->job.command_count; i++)
		survived = msm_execute(board, gpu, adreno->job.commands[i]);
	adreno->job.file = NO_FILE;
	if (survived) {
		adreno->fetched_busy_ns = adreno->sample_busy_ns;
		gpu->samples++;
	} else {
		adreno_reset(gpu);
		gpu->failed_samples++;
	}
}

static void queue_job(struct sim_board *board, struct sim_gpu *gpu, struct msm_job job)
{
	struct adreno *adreno = &gpu->adreno;
	struct timeline *timeline = &gpu->timeline;

	if (adreno->job.file != NO_FILE)
		msm_run_job(board, gpu);
	timeline_wake(timeline);
	job.due_ns = timeline->stage == STAGE_REST ? timeline->now_ns
						   : timeline->stage_end_ns[timeline->stage];
	/* The switch to our page tables does this, and the kernel decides now. */
	job.zeroes_counters = adreno->generation != ADRENO_A5XX && !adreno->sysprof_holds &&
			      adreno->stream.file == NO_FILE;
	adreno->job = job;
	adreno->jobs++;
	sim_advance(board, gpu);
}

static int submit(struct sim_board *board, struct sim_file *file, struct submit_request *request)
{
	struct sim_gpu *gpu = &board->state->gpus[file->gpu];
	struct msm_job job = { .file = file->slot };

	if (gpu->adreno.no_firmware)
		return -ENXIO;
	if (request->flags != MSM_PIPE_3D || request->command_count > MSM_COMMAND_MAX)
		return -EINVAL;
	if (request->queue > file->msm.queue_count)
		return -ENOENT;
	if ((request->bo_count && sim_bad_pointer(request->bos)) ||
	    (request->command_count && sim_bad_pointer(request->commands)))
		return -EFAULT;

	int error = add_commands(&file->msm, request, &job);
	if (!error)
		error = sim_take_failure(&gpu->sample_failure);
	if (error)
		return error;
	sim_drm_reap(board);
	queue_job(board, gpu, job);
	request->fence = ++file->msm.fence;
	return 0;
}

static int wait_fence(struct sim_board *board, const struct sim_file *file,
		      const struct wait_request *request)
{
	struct sim_gpu *gpu = &board->state->gpus[file->gpu];
	const struct msm_job *job = &gpu->adreno.job;
	uint64_t deadline_ns =
		(uint64_t)request->seconds * NS_PER_S + (uint64_t)request->nanoseconds;

	if (request->queue > file->msm.queue_count)
		return -ENOENT;
	if (request->flags || request->fence > file->msm.fence)
		return -EINVAL;
	while (job->file == file->slot && request->fence == file->msm.fence) {
		if (gpu->timeline.now_ns >= deadline_ns)
			return -ETIMEDOUT;

		int error = sim_sleep(board, MIN(deadline_ns, job->due_ns) - gpu->timeline.now_ns);
		if (error)
			return error;
		sim_advance(board, gpu);
	}
	return 0;
}

int msm_submit_ioctl(struct sim_board *board, struct sim_file *file, uint32_t number,
		     void *argument)
{
	switch (number) {
	case NUMBER_GEM_NEW:
		return new_bo(board->state, file, argument);
	case NUMBER_GEM_INFO:
		return describe_bo(file, argument);
	case NUMBER_QUEUE_NEW:
		return new_queue(&file->msm, argument);
	case NUMBER_GEM_SUBMIT:
		return submit(board, file, argument);
	case NUMBER_WAIT_FENCE:
		return wait_fence(board, file, argument);
	default:
		return -EINVAL;
	}
}
