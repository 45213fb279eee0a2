#include "ring/link.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define FIRST_RETRY_NS (25 * NS_PER_MS)
#define LONGEST_RETRY_NS NS_PER_S

int request_connect(const char *path, const struct request *request)
{
	int socket = socket_connect(path, SOCK_SEQPACKET | SOCK_NONBLOCK);

	if (socket == -EAGAIN)
		return -EUSERS; /* its backlog is full */
	/* If this fails the sampler has hung up, perhaps with a refusal, which is there to read. */
	if (socket >= 0)
		socket_send(socket, request, sizeof(*request), nullptr);
	return socket;
}

int reply_receive(int socket, struct reply *reply, struct socket_fds *fds)
{
	ssize_t length;

	/* A reset is reported once, ahead of the messages that were sent before it. */
	do
		length = socket_receive(socket, reply, sizeof(*reply), fds);
	while (length == 1 || length == -ECONNRESET);
	if (length == -EAGAIN)
		return -EAGAIN;
	if (length <= 0)
		return length == -EMSGSIZE ? -EPROTO : -ENOTCONN;
	if (length != (ssize_t)sizeof(*reply) || reply->version != PROTOCOL_VERSION) {
		socket_fds_close(fds);
		return -EPROTO;
	}
	reply->message[sizeof(reply->message) - 1] = '\0';
	return 0;
}

int link_open(struct link *link)
{
	*link = (struct link){ .socket = -1, .retry_timer = -1, .retry_ns = FIRST_RETRY_NS };
	link->poll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (link->poll_fd < 0)
		return -errno;
	link->retry_timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (link->retry_timer < 0)
		return -errno;
	return socket_watch(link->poll_fd, link->retry_timer, nullptr);
}

/* Closing is not enough if a forked child still has the socket. */
static void hang_up(struct link *link)
{
	if (link->socket >= 0 && link->owner == getpid())
		shutdown(link->socket, SHUT_RDWR);
	file_close(&link->socket);
}

void link_close(struct link *link)
{
	hang_up(link);
	file_close(&link->retry_timer);
	file_close(&link->poll_fd);
}

int link_connect(struct link *link, const char *path, const struct request *request)
{
	link->socket = request_connect(path, request);
	link->owner = getpid();

	int error = link->socket < 0 ? link->socket
				     : socket_watch(link->poll_fd, link->socket, nullptr);
	if (error)
		link_drop(link);
	return error;
}

void link_drop(struct link *link)
{
	struct itimerspec once = { .it_value = timespec_from_ns(link->retry_ns) };

	if (link->socket >= 0)
		epoll_ctl(link->poll_fd, EPOLL_CTL_DEL, link->socket, nullptr);
	hang_up(link);
	timerfd_settime(link->retry_timer, 0, &once, nullptr);
	link->retry_ns = MIN(2 * link->retry_ns, LONGEST_RETRY_NS);
}

void link_reset_retries(struct link *link)
{
	link->retry_ns = FIRST_RETRY_NS;
}

bool link_retry_is_due(const struct link *link)
{
	uint64_t expirations;

	return read(link->retry_timer, &expirations, sizeof(expirations)) > 0;
}
