#include "drivers/msm/privileged.h"

#include "base/text.h"
#include "drivers/msm/kernel.h"

struct kernel_request {
	struct msm_perfcntr_config config;
	struct msm_perfcntr_group groups[ADRENO_MAX_GROUPS];
	uint32_t selectors[ADRENO_MAX_GROUPS][ADRENO_MAX_SLOTS];
};

int msm_set_sysprof(int fd)
{
	struct msm_param_request request = { .pipe = MSM_PIPE_3D,
					     .param = MSM_PARAM_SYSPROF,
					     .value = 1 };

	return node_has_driver(fd, "msm") ? node_call(fd, MSM_IOCTL_SET_PARAM, &request) : -ENODEV;
}

static int add_groups(struct kernel_request *to, const struct msm_stream_request *request)
{
	for (size_t i = 0; i < ADRENO_MAX_GROUPS; i++) {
		const struct adreno_group *group = adreno_get_group(request->generation, i);
		struct msm_perfcntr_group *entry = &to->groups[to->config.group_count];

		/* The kernel overruns a table if it is given an empty group. */
		if (!request->counts[i])
			continue;
		if (!group || request->counts[i] > group->slot_count)
			return -EINVAL;
		for (size_t slot = 0; slot < request->counts[i]; slot++)
			to->selectors[i][slot] = request->selectors[i][slot];
		text_copy(entry->name, sizeof(entry->name), group->name);
		entry->count = request->counts[i];
		entry->selectors = (uintptr_t)to->selectors[i];
		to->config.group_count++;
	}
	return 0;
}

int msm_open_stream(int fd, struct msm_stream_request *request)
{
	struct kernel_request to = { .config = { .flags = MSM_PERFCNTR_STREAM | MSM_PERFCNTR_UPDATE,
						 .period_ns = request->period_ns,
						 .fifo_shift = request->fifo_shift,
						 .group_stride = sizeof(to.groups[0]) } };

	to.config.groups = (uintptr_t)to.groups;
	if (request->generation > ADRENO_A8XX || request->period_ns < MSM_STREAM_MIN_PERIOD_NS ||
	    request->fifo_shift > MSM_STREAM_MAX_FIFO_SHIFT || add_groups(&to, request))
		return -EINVAL;
	if (!node_has_driver(fd, "msm"))
		return -ENODEV;

	int result = node_call(fd, MSM_IOCTL_PERFCNTR_CONFIG, &to.config);
	for (size_t i = 0, entry = 0; i < ADRENO_MAX_GROUPS; i++)
		if (request->counts[i])
			request->counts[i] = (uint8_t)to.groups[entry++].count;
	return result;
}
