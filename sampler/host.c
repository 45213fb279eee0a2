#include "sampler/host.h"

#include "base/socket.h"
#include "sampler/keeper.h"

#include <errno.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int channel = -1;
static pid_t keeper_pid;

int host_start_keeper(const struct config *config, int listener, const char *socket_path)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return -errno;
	keeper_pid = fork();
	if (keeper_pid < 0)
		return -errno;
	if (keeper_pid == 0) {
		close(listener);
		close(ends[0]);
		keeper_run(ends[1], config, socket_path);
	}
	close(ends[1]);
	channel = ends[0];
	return channel;
}

void host_stop_keeper(void)
{
	const struct keeper_request request = { .task = KEEPER_QUIT };

	socket_send(channel, &request, sizeof(request), nullptr);
	waitpid(keeper_pid, nullptr, 0);
}

static bool receive_whole(void *message, size_t bytes, struct socket_fds *fds)
{
	return socket_receive(channel, message, bytes, fds) == (ssize_t)bytes;
}

/* With the lock held. `fds` goes out with the request, and is replaced by what comes back. */
static int exchange(const struct keeper_request *request, struct socket_fds *fds)
{
	int32_t result;

	if (socket_send(channel, request, sizeof(*request), fds) ||
	    !receive_whole(&result, sizeof(result), fds))
		return -EPIPE;
	return result;
}

static int ask(const struct keeper_request *request, struct socket_fds *fds)
{
	pthread_mutex_lock(&lock);
	int result = exchange(request, fds);
	pthread_mutex_unlock(&lock);
	return result;
}

static int take_fd(int error, const struct socket_fds *fds)
{
	if (error)
		return error;
	return fds->count ? fds->fds[0] : -EMFILE;
}

static int open_node(const struct gpu *gpu)
{
	struct socket_fds fds = { .count = 0 };
	int error = ask(&(struct keeper_request){ .task = KEEPER_OPEN_NODE, .gpu = *gpu }, &fds);

	return take_fd(error, &fds);
}

static int hold_switch(const struct gpu *gpu, enum kernel_switch which)
{
	return ask(
		&(struct keeper_request){ .task = KEEPER_HOLD_SWITCH, .which = which, .gpu = *gpu },
		nullptr);
}

static void release_switch(const struct gpu *gpu, enum kernel_switch which)
{
	ask(&(struct keeper_request){ .task = KEEPER_RELEASE_SWITCH, .which = which, .gpu = *gpu },
	    nullptr);
}

static int set_sysprof(int fd)
{
	return ask(&(struct keeper_request){ .task = KEEPER_SET_SYSPROF },
		   &(struct socket_fds){ .fds = { fd }, .count = 1 });
}

static int open_stream(int fd, struct msm_stream_request *stream)
{
	const struct keeper_request request = { .task = KEEPER_OPEN_STREAM, .stream = *stream };
	struct socket_fds fds = { .fds = { fd }, .count = 1 };

	pthread_mutex_lock(&lock);
	int error = exchange(&request, &fds);
	if (error == -E2BIG && !receive_whole(stream->counts, sizeof(stream->counts), nullptr))
		error = -EPIPE;
	pthread_mutex_unlock(&lock);
	return take_fd(error, &fds);
}

static int scan_clients(const struct gpu *gpu, struct drm_client *clients, size_t capacity)
{
	const struct keeper_request request = { .task = KEEPER_SCAN_CLIENTS,
						.client_capacity = capacity,
						.gpu = *gpu };

	pthread_mutex_lock(&lock);
	int count = exchange(&request, nullptr);
	for (int i = 0; i < count; i += KEEPER_CLIENTS_PER_MESSAGE)
		if (!receive_whole(&clients[i], keeper_message_bytes(count - i), nullptr))
			count = -EPIPE;
	pthread_mutex_unlock(&lock);
	return count;
}

const struct source_host keeper_host = {
	.open_node = open_node,
	.hold_switch = hold_switch,
	.release_switch = release_switch,
	.set_sysprof = set_sysprof,
	.open_stream = open_stream,
	.scan_clients = scan_clients,
};
