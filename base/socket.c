#include "base/socket.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

union fd_control {
	struct cmsghdr align;
	char bytes[CMSG_SPACE(SOCKET_MAX_FDS * sizeof(int))];
};

static int open_socket(const char *path, int type, bool listening)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	size_t length = strlen(path);
	socklen_t bytes = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);

	if (length >= sizeof(address.sun_path))
		return -ENAMETOOLONG;
	if (!length)
		return -ENOENT;
	memcpy(address.sun_path, path, length);
	if (path[0] == '@')
		address.sun_path[0] = '\0';

	int fd = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return -errno;
	if (listening ? bind(fd, (struct sockaddr *)&address, bytes) || listen(fd, SOMAXCONN)
		      : connect(fd, (struct sockaddr *)&address, bytes)) {
		int error = -errno;

		close(fd);
		return error;
	}
	return fd;
}

int socket_connect(const char *path, int type)
{
	return open_socket(path, type, false);
}

static void remove_stale_socket(const char *path)
{
	struct stat status;
	int fd = socket_connect(path, SOCK_SEQPACKET | SOCK_NONBLOCK);

	if (fd >= 0)
		close(fd);
	else if (fd == -ECONNREFUSED && lstat(path, &status) == 0 && S_ISSOCK(status.st_mode))
		unlink(path);
}

int socket_listen(const char *path, mode_t mode)
{
	remove_stale_socket(path);

	mode_t old_mask = umask(~mode & 0777);
	int fd = open_socket(path, SOCK_SEQPACKET | SOCK_NONBLOCK, true);
	umask(old_mask);
	return fd;
}

int socket_send(int socket, const void *data, size_t bytes, const struct socket_fds *fds)
{
	union fd_control control = {};
	struct iovec vector = { .iov_base = (void *)data, .iov_len = bytes };
	struct msghdr message = { .msg_iov = &vector, .msg_iovlen = 1 };

	if (fds && fds->count) {
		message.msg_control = &control;
		message.msg_controllen = CMSG_SPACE(fds->count * sizeof(int));
		control.align.cmsg_level = SOL_SOCKET;
		control.align.cmsg_type = SCM_RIGHTS;
		control.align.cmsg_len = CMSG_LEN(fds->count * sizeof(int));
		memcpy(control.bytes + CMSG_LEN(0), fds->fds, fds->count * sizeof(int));
	}
	return sendmsg(socket, &message, MSG_NOSIGNAL) < 0 ? -errno : 0;
}

ssize_t socket_receive(int socket, void *data, size_t bytes, struct socket_fds *fds)
{
	union fd_control control;
	struct iovec vector = { .iov_base = data, .iov_len = bytes };
	struct msghdr message = { .msg_iov = &vector, .msg_iovlen = 1 };

	if (fds) {
		fds->count = 0;
		message.msg_control = &control;
		message.msg_controllen = sizeof(control);
	}

	ssize_t length = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
	if (length < 0)
		return -errno;
	if (fds && message.msg_controllen && control.align.cmsg_type == SCM_RIGHTS) {
		fds->count = (control.align.cmsg_len - CMSG_LEN(0)) / sizeof(int);
		memcpy(fds->fds, control.bytes + CMSG_LEN(0), fds->count * sizeof(int));
	}
	if (message.msg_flags & MSG_TRUNC) {
		if (fds)
			socket_fds_close(fds);
		return -EMSGSIZE;
	}
	return length;
}

ssize_t socket_peek(int socket, void *data, size_t bytes, int *fd)
{
	union fd_control control;
	struct iovec vector = { .iov_base = data, .iov_len = bytes };
	struct msghdr message = { .msg_iov = &vector, .msg_iovlen = 1 };

	if (fd) {
		*fd = -1;
		message.msg_control = &control;
		message.msg_controllen = CMSG_LEN(sizeof(*fd));
	}

	ssize_t length = recvmsg(socket, &message, MSG_PEEK | MSG_CMSG_CLOEXEC);
	if (length < 0)
		return -errno;
	if (fd && message.msg_controllen && control.align.cmsg_type == SCM_RIGHTS)
		memcpy(fd, control.bytes + CMSG_LEN(0), sizeof(*fd));
	return message.msg_flags & (MSG_TRUNC | MSG_CTRUNC) ? -EMSGSIZE : length;
}

void socket_fds_close(struct socket_fds *fds)
{
	while (fds->count)
		close(fds->fds[--fds->count]);
}

int socket_watch(int epoll_fd, int fd, void *tag)
{
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = tag };

	return epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event) ? -errno : 0;
}
