#include "sampler/keeper.h"

#include "base/service.h"
#include "base/socket.h"
#include "sampler/switches.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#define CAPABILITY(number) (UINT64_C(1) << (number))
/* For the switches, other users' /proc, and msm counters on new and on old kernels. */
#define KEPT_CAPABILITIES                                                                          \
	(CAPABILITY(CAP_DAC_OVERRIDE) | CAPABILITY(CAP_DAC_READ_SEARCH) |                          \
	 CAPABILITY(CAP_SYS_PTRACE) | CAPABILITY(CAP_PERFMON) | CAPABILITY(CAP_SYS_ADMIN))

static int32_t hand_over(struct socket_fds *fds, int fd)
{
	fds->fds[0] = fd;
	fds->count = fd >= 0;
	return fds->count ? 0 : fd;
}

static int32_t perform(const struct config *config, struct keeper_request *request,
		       struct socket_fds *fds, struct drm_client *clients)
{
	int result = -EINVAL;

	if (request->task == KEEPER_SET_SYSPROF && fds->count == 1)
		result = msm_set_sysprof(fds->fds[0]);
	if (request->task == KEEPER_OPEN_STREAM && fds->count == 1)
		result = msm_open_stream(fds->fds[0], &request->stream);
	socket_fds_close(fds);

	switch (request->task) {
	case KEEPER_OPEN_NODE:
		return hand_over(fds, gpu_open_node(&request->gpu));
	case KEEPER_OPEN_STREAM:
		return hand_over(fds, result);
	case KEEPER_HOLD_SWITCH:
		return switches_hold(config, &request->gpu, request->which);
	case KEEPER_RELEASE_SWITCH:
		switches_release(config, &request->gpu, request->which);
		return 0;
	case KEEPER_SCAN_CLIENTS:
		return drm_clients_scan(&request->gpu, clients,
					MIN(request->client_capacity, DRM_CLIENTS_MAX));
	default:
		return result;
	}
}

static bool receive_request(int channel, struct keeper_request *request, struct socket_fds *fds)
{
	struct gpu *gpu = &request->gpu;

	if (socket_receive(channel, request, sizeof(*request), fds) != (ssize_t)sizeof(*request))
		return false;
	gpu->driver[sizeof(gpu->driver) - 1] = '\0';
	gpu->device[sizeof(gpu->device) - 1] = '\0';
	gpu->model[0] = gpu->sysfs[0] = '\0';
	return request->which == SWITCH_UNSTABLE_IOCTLS || request->which == SWITCH_PROFILING;
}

void keeper_run(int channel, const struct config *config, const char *socket_path)
{
	static struct drm_client clients[DRM_CLIENTS_MAX];
	struct keeper_request request;
	struct socket_fds fds;

	prctl(PR_SET_NAME, "gpuring-keeper", 0, 0, 0);
	/* To survive a kill of the process group, and not share the sampling thread's CPU quota. */
	setsid();
	if (service_drop_capabilities(KEPT_CAPABILITIES))
		_exit(EXIT_FAILURE);
	while (receive_request(channel, &request, &fds)) {
		if (request.task == KEEPER_QUIT) {
			if (socket_path)
				unlink(socket_path);
			break;
		}

		int32_t result = perform(config, &request, &fds, clients);
		socket_send(channel, &result, sizeof(result), &fds);
		socket_fds_close(&fds);
		if (request.task == KEEPER_OPEN_STREAM && result == -E2BIG)
			socket_send(channel, request.stream.counts, sizeof(request.stream.counts),
				    nullptr);
		for (int32_t i = 0; request.task == KEEPER_SCAN_CLIENTS && i < result;
		     i += KEEPER_CLIENTS_PER_MESSAGE)
			socket_send(channel, &clients[i], keeper_message_bytes(result - i),
				    nullptr);
	}
	switches_release_all(config);
	_exit(EXIT_SUCCESS);
}
