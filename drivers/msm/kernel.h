/* The parts of the msm kernel interface in use; distributions' headers lack the stream. */
#pragma once

#include "drivers/node.h"

#include <errno.h>
#include <linux/ioctl.h>
#include <stdint.h>

#define MSM_PIPE_3D 0x10

enum msm_param {
	MSM_PARAM_CHIP_ID = 0x03,
	MSM_PARAM_MAX_FREQ = 0x04,
	MSM_PARAM_TIMESTAMP = 0x05, /* wakes the GPU */
	MSM_PARAM_FAULTS = 0x09,
	MSM_PARAM_SUSPENDS = 0x0a,
	MSM_PARAM_SYSPROF = 0x0b,
};

struct msm_param_request {
	uint32_t pipe, param;
	uint64_t value;
	uint32_t length, pad;
};

#define MSM_BO_WRITE_COMBINED 0x20000

struct msm_gem_new {
	uint64_t size;
	uint32_t flags, handle;
};

enum msm_gem_question {
	MSM_INFO_MMAP_OFFSET,
	MSM_INFO_GPU_ADDRESS,
};

struct msm_gem_info {
	uint32_t handle, question;
	uint64_t value;
	uint32_t length, pad;
};

#define MSM_SUBMIT_BO_READ 1
#define MSM_SUBMIT_BO_WRITE 2
#define MSM_SUBMIT_COMMANDS 1

struct msm_submit_bo {
	uint32_t flags, handle;
	uint64_t presumed_address;
};

struct msm_submit_command {
	uint32_t type, bo_index, offset, size_bytes;
	uint64_t unused[2];
};

struct msm_gem_submit {
	uint32_t flags, fence, bo_count, command_count;
	uint64_t bos, commands;
	int32_t fence_fd;
	uint32_t queue;
	uint64_t unused[4];
};

struct msm_wait_fence {
	uint32_t fence, flags;
	int64_t seconds, nanoseconds; /* CLOCK_MONOTONIC */
	uint32_t queue, pad;
};

struct msm_queue_new {
	uint32_t flags, priority, id;
};

#define MSM_PERFCNTR_STREAM 1
#define MSM_PERFCNTR_UPDATE 2

struct msm_perfcntr_group {
	char name[16];
	uint32_t count, pad;
	uint64_t selectors;
};

struct msm_perfcntr_config {
	uint32_t flags, group_count;
	uint64_t groups, period_ns;
	uint32_t fifo_shift, group_stride;
};

#define MSM_IOCTL_GET_PARAM _IOWR('d', 0x40, struct msm_param_request)
#define MSM_IOCTL_SET_PARAM _IOW('d', 0x41, struct msm_param_request)
#define MSM_IOCTL_GEM_NEW _IOWR('d', 0x42, struct msm_gem_new)
#define MSM_IOCTL_GEM_INFO _IOWR('d', 0x43, struct msm_gem_info)
#define MSM_IOCTL_GEM_SUBMIT _IOWR('d', 0x46, struct msm_gem_submit)
#define MSM_IOCTL_WAIT_FENCE _IOW('d', 0x47, struct msm_wait_fence)
#define MSM_IOCTL_QUEUE_NEW _IOWR('d', 0x4a, struct msm_queue_new)
#define MSM_IOCTL_PERFCNTR_CONFIG _IOW('d', 0x4e, struct msm_perfcntr_config)

/* A request's number holds its size. */
static_assert(MSM_IOCTL_GET_PARAM == 0xc0186440);
static_assert(MSM_IOCTL_GEM_NEW == 0xc0106442);
static_assert(MSM_IOCTL_GEM_INFO == 0xc0186443);
static_assert(MSM_IOCTL_GEM_SUBMIT == 0xc0486446);
static_assert(MSM_IOCTL_WAIT_FENCE == 0x40206447);
static_assert(MSM_IOCTL_QUEUE_NEW == 0xc00c644a);
static_assert(MSM_IOCTL_PERFCNTR_CONFIG == 0x4020644e);
static_assert(sizeof(struct msm_submit_bo) == 16);
static_assert(sizeof(struct msm_submit_command) == 32);
static_assert(sizeof(struct msm_perfcntr_group) == 32);

static inline int msm_get_param(int fd, enum msm_param param, uint64_t *value)
{
	struct msm_param_request request = { .pipe = MSM_PIPE_3D, .param = param };
	int error = node_call(fd, MSM_IOCTL_GET_PARAM, &request);

	*value = request.value;
	return error;
}

/* The GPU's timestamps tick at 19.2 MHz on every generation. */
static inline uint64_t msm_ticks_to_ns(uint64_t ticks)
{
	return ticks * 625 / 12;
}
