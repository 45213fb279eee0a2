/* msm's parameters, its open files, and the passing of time. */
#include "base/array.h"
#include "sim/model/drm.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NUMBER_GET_PARAM 0x40
#define NUMBER_SET_PARAM 0x41
#define NUMBER_PERFCNTR_CONFIG 0x4e

#define SYSPROF_KEEPS_POWER 2
#define PRIORITIES_PER_RING 3
#define CAPABILITY_VERSION_3 0x20080522
#define CAPABILITY_SYS_ADMIN 21
#define CAPABILITY_PERFMON 38

enum parameter {
	PARAM_GPU_ID = 0x01,
	PARAM_GMEM_SIZE = 0x02,
	PARAM_CHIP_ID = 0x03,
	PARAM_MAX_FREQ = 0x04,
	PARAM_TIMESTAMP = 0x05,
	PARAM_PRIORITIES = 0x07,
	PARAM_FAULTS = 0x09,
	PARAM_SUSPENDS = 0x0a,
	PARAM_SYSPROF = 0x0b,
};

struct parameter_request {
	uint32_t pipe;
	uint32_t parameter;
	uint64_t value;
	uint32_t length;
	uint32_t pad;
};

bool msm_is_privileged(const struct sim_gpu *gpu)
{
	uint32_t header[2] = { CAPABILITY_VERSION_3, 0 };
	struct {
		uint32_t effective, permitted, inheritable;
	} sets[2] = {};

	if (!gpu->adreno.checks_capabilities)
		return true;
	syscall(SYS_capget, header, sets);

	uint64_t effective = (uint64_t)sets[1].effective << 32 | sets[0].effective;
	return effective >> CAPABILITY_SYS_ADMIN & 1 ||
	       (gpu->hardware.kernel >= LINUX(7, 2) && effective >> CAPABILITY_PERFMON & 1);
}

static int64_t parameter_value(struct sim_gpu *gpu, uint32_t parameter)
{
	switch (parameter) {
	case PARAM_GPU_ID:
		return gpu->hardware.gpu_id;
	case PARAM_GMEM_SIZE:
		return gpu->hardware.gmem_bytes;
	case PARAM_CHIP_ID:
		return (int64_t)gpu->hardware.chip_id;
	case PARAM_MAX_FREQ:
		return (int64_t)gpu->timeline.top_hz;
	case PARAM_TIMESTAMP:
		timeline_wake(&gpu->timeline);
		return (int64_t)adreno_stream_ticks(gpu);
	case PARAM_PRIORITIES:
		return PRIORITIES_PER_RING;
	case PARAM_FAULTS:
		return (int64_t)gpu->adreno.faults;
	case PARAM_SUSPENDS:
		return (uint32_t)gpu->timeline.suspends;
	default:
		return -EINVAL;
	}
}

static void hold_sysprof(struct sim_gpu *gpu, struct msm_file *file, uint32_t level)
{
	if ((file->sysprof == SYSPROF_KEEPS_POWER) != (level == SYSPROF_KEEPS_POWER))
		timeline_hold_power(&gpu->timeline, level == SYSPROF_KEEPS_POWER);
	gpu->adreno.sysprof_holds += (level != 0) - (file->sysprof != 0);
	file->sysprof = level;
}

static int set_parameter(struct sim_gpu *gpu, struct msm_file *file,
			 const struct parameter_request *request)
{
	if (request->parameter != PARAM_SYSPROF)
		return -EINVAL;
	if (!msm_is_privileged(gpu))
		return -EPERM;
	if (request->value > SYSPROF_KEEPS_POWER)
		return -EINVAL;

	int error = sim_take_failure(&gpu->start_failure);
	if (!error)
		hold_sysprof(gpu, file, (uint32_t)request->value);
	return error;
}

static int exchange_parameter(struct sim_gpu *gpu, struct msm_file *file, bool set,
			      struct parameter_request *request)
{
	if (request->pipe != MSM_PIPE_3D || request->pad)
		return -EINVAL;
	if (gpu->adreno.no_firmware)
		return -ENXIO;
	if (request->length)
		return -EINVAL;
	if (set)
		return set_parameter(gpu, file, request);

	int64_t value = parameter_value(gpu, request->parameter);
	if (value < 0)
		return (int)value;
	request->value = (uint64_t)value;
	return 0;
}

int msm_ioctl(struct sim_board *board, struct sim_file *file, uint32_t number, void *argument)
{
	struct sim_gpu *gpu = &board->state->gpus[file->gpu];

	switch (number) {
	case NUMBER_GET_PARAM:
	case NUMBER_SET_PARAM:
		return exchange_parameter(gpu, &file->msm, number == NUMBER_SET_PARAM, argument);
	case NUMBER_PERFCNTR_CONFIG:
		if (gpu->hardware.kernel < LINUX(7, 2))
			return -EINVAL;
		return msm_configure(board, file, argument);
	default:
		return msm_submit_ioctl(board, file, number, argument);
	}
}

void msm_close(struct sim_gpu *gpu, struct sim_file *file)
{
	if (gpu->adreno.stream.file == file->slot)
		msm_stream_close(gpu);
	if (gpu->adreno.job.file == file->slot)
		gpu->adreno.job.file = NO_FILE;
	if (file->msm.fence)
		adreno_break_chain(gpu);
	hold_sysprof(gpu, &file->msm, 0);
	file->msm = (struct msm_file){};
}

void msm_advance(struct sim_board *board, struct sim_gpu *gpu, uint64_t until_ns)
{
	struct adreno *adreno = &gpu->adreno;

	for (;;) {
		uint64_t tick_ns =
			adreno->stream.file == NO_FILE ? UINT64_MAX : adreno->stream.due_ns;
		uint64_t job_ns = adreno->job.file == NO_FILE ? UINT64_MAX : adreno->job.due_ns;
		uint64_t stop_ns = MIN(until_ns, MIN(tick_ns, job_ns));

		if (timeline_run(&gpu->timeline, stop_ns))
			adreno_forget(gpu);
		else if (stop_ns == job_ns)
			msm_run_job(board, gpu);
		else if (stop_ns == tick_ns)
			msm_stream_tick(board, gpu);
		else
			return;
	}
}
