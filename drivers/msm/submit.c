/* Before Linux 7.2, and on a5xx: each sample is a small job that copies the counters to memory. */
#include "base/array.h"
#include "base/clock.h"
#include "drivers/msm/kernel.h"
#include "drivers/msm/msm.h"

#include <sys/mman.h>

#define BUFFER_BYTES 4096
#define JOB_TIMEOUT_NS NS_PER_S
/* Ring 0, and in the middle: kernels disagree on which end of a ring's priorities goes first. */
#define QUEUE_PRIORITY 1

/* A buffer holds the largest plan. */
static_assert(MSM_MAX_COMMAND_WORDS * sizeof(uint32_t) <= BUFFER_BYTES);
static_assert(sizeof(struct msm_reading) <= BUFFER_BYTES);

/* Some binning groups share their select registers with a render group, which would lose. */
static void submit_limit_slots(struct msm *msm)
{
	enum adreno_generation generation = msm->chip.generation;
	const struct adreno_group *group;

	for (size_t i = 0; (group = adreno_get_group(generation, i)); i++)
		for (size_t earlier = 0; earlier < i; earlier++)
			if (adreno_get_group(generation, earlier)->select_register ==
			    group->select_register)
				msm->tally.free_slots[i] = 0;
}

static int ask_buffer(int fd, uint32_t handle, enum msm_gem_question question, uint64_t *answer)
{
	struct msm_gem_info request = { .handle = handle, .question = question };
	int error = node_call(fd, MSM_IOCTL_GEM_INFO, &request);

	*answer = request.value;
	return error;
}

/* The handle lasts as long as the node is open; only the mapping comes and goes. */
static int map_buffer(int fd, struct msm_buffer *buffer)
{
	struct msm_gem_new request = { .size = BUFFER_BYTES, .flags = MSM_BO_WRITE_COMBINED };
	uint64_t offset = 0;
	int error = 0;

	if (!buffer->handle) {
		error = node_call(fd, MSM_IOCTL_GEM_NEW, &request);
		buffer->handle = request.handle;
	}
	if (!error)
		error = ask_buffer(fd, buffer->handle, MSM_INFO_GPU_ADDRESS, &buffer->address);
	if (!error)
		error = ask_buffer(fd, buffer->handle, MSM_INFO_MMAP_OFFSET, &offset);
	if (error)
		return error;

	void *map =
		mmap(nullptr, BUFFER_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset);
	if (map == MAP_FAILED)
		return -errno;
	buffer->map = map;
	return 0;
}

static void unmap_buffer(struct msm_buffer *buffer)
{
	if (buffer->map)
		munmap(buffer->map, BUFFER_BYTES);
	buffer->map = nullptr;
}

static int run_job(const struct msm *msm, struct msm_reading *reading)
{
	const struct msm_submit *submit = &msm->submit;
	const struct msm_submit_bo bos[] = {
		{ MSM_SUBMIT_BO_READ, submit->commands.handle, submit->commands.address },
		{ MSM_SUBMIT_BO_WRITE, submit->results.handle, submit->results.address },
	};
	const struct msm_submit_command command = { .type = MSM_SUBMIT_COMMANDS,
						    .size_bytes = submit->command_bytes };
	struct msm_gem_submit job = { .flags = MSM_PIPE_3D,
				      .bo_count = ARRAY_SIZE(bos),
				      .command_count = 1,
				      .bos = (uintptr_t)bos,
				      .commands = (uintptr_t)&command,
				      .queue = submit->queue };
	uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + JOB_TIMEOUT_NS;

	memset(submit->results.map, 0, sizeof(*reading));

	int error = node_call(msm->node_fd, MSM_IOCTL_GEM_SUBMIT, &job);
	if (error)
		return error;

	struct msm_wait_fence wait = { .fence = job.fence,
				       .seconds = (int64_t)(deadline_ns / NS_PER_S),
				       .nanoseconds = (int64_t)(deadline_ns % NS_PER_S),
				       .queue = submit->queue };
	do
		error = node_call(msm->node_fd, MSM_IOCTL_WAIT_FENCE, &wait);
	while (error == -EINTR);
	memcpy(reading, submit->results.map, sizeof(*reading));
	return error;
}

/*
 * A job lost to a reset completes too, but without its closing timestamp. FAULTS leaves out other
 * programs' hangs, but our job waits behind those, and only a reset cuts the power meanwhile.
 */
static enum gpuring_cause judge(const struct msm *msm, const struct msm_reading *reading,
				const struct msm_upsets *before, const struct msm_upsets *after)
{
	const struct msm_submit *submit = &msm->submit;

	if (!reading->closing_ticks || !submit->previous.closing_ticks ||
	    after->faults != submit->upsets.faults || after->suspends != before->suspends)
		return GPURING_CAUSE_GPU_RESET;
	if (after->suspends != submit->upsets.suspends)
		return GPURING_CAUSE_SUSPEND;
	if (reading->opening_ticks <= submit->previous.opening_ticks ||
	    !tally_follows(&msm->tally, submit->previous.values, reading->values))
		return GPURING_CAUSE_GPU_RESET;
	return GPURING_CAUSE_NONE;
}

/* The GPU's clock gives the spacing; the job ran between `submitted_ns` and now. */
static void publish(struct msm *msm, const struct msm_reading *reading, uint64_t submitted_ns,
		    enum gpuring_cause cause)
{
	const struct msm_reading *previous = &msm->submit.previous;
	struct tally *tally = &msm->tally;
	uint64_t ts_ns = boottime_ns();

	if (!cause) {
		uint64_t elapsed_ns =
			msm_ticks_to_ns(reading->opening_ticks - previous->opening_ticks);

		ts_ns = MIN(MAX(tally->published_ns + elapsed_ns, submitted_ns), ts_ns);
		tally_add(tally, previous->values, reading->values, elapsed_ns);
		tally_show(tally, tally->column_count);
	}
	tally_publish(tally, ts_ns, cause);
}

static int submit_sample(struct msm *msm)
{
	struct msm_submit *submit = &msm->submit;
	struct msm_upsets before;
	struct msm_upsets after;
	struct msm_reading reading;
	uint64_t submitted_ns = boottime_ns();
	int error = msm_read_upsets(msm, &before);

	if (!error)
		error = run_job(msm, &reading);
	if (!error)
		error = msm_read_upsets(msm, &after);
	if (error)
		return error;

	enum gpuring_cause cause = judge(msm, &reading, &before, &after);
	if (submit->has_previous)
		publish(msm, &reading, submitted_ns, cause);
	else
		msm->baseline_ns = boottime_ns();
	submit->previous = reading;
	submit->upsets = cause == GPURING_CAUSE_GPU_RESET ? after : before;
	submit->has_previous = true;
	return 0;
}

static int submit_start(struct msm *msm)
{
	struct msm_submit *submit = &msm->submit;
	struct msm_queue_new queue = { .priority = QUEUE_PRIORITY };
	int error = 0;

	if (!submit->queue) {
		error = node_call(msm->node_fd, MSM_IOCTL_QUEUE_NEW, &queue);
		submit->queue = queue.id;
	}
	if (!error)
		error = map_buffer(msm->node_fd, &submit->commands);
	if (!error)
		error = map_buffer(msm->node_fd, &submit->results);
	if (error)
		return error;
	submit->command_bytes =
		msm_write_commands(&msm->tally, submit->results.address, submit->commands.map);
	submit->has_previous = false;
	return submit_sample(msm);
}

static void submit_stop(struct msm *msm)
{
	unmap_buffer(&msm->submit.commands);
	unmap_buffer(&msm->submit.results);
}

/* The longest period is below any autosuspend delay, because a suspend loses the totals. */
const struct msm_path msm_submit_path = {
	.min_period_ns = 10 * NS_PER_MS,
	.max_period_ns = 50 * NS_PER_MS,
	.limit_slots = submit_limit_slots,
	.start = submit_start,
	.sample = submit_sample,
	.stop = submit_stop,
};
