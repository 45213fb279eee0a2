/* Unix sockets and the descriptors that cross them. Errors are negative errnos. */
#pragma once

#include <stddef.h>
#include <sys/socket.h>
#include <sys/types.h>

#define SOCKET_MAX_FDS 4

struct socket_fds {
	int fds[SOCKET_MAX_FDS];
	size_t count;
};

/* `type` may include SOCK_NONBLOCK. A path that starts with '@' is abstract. */
int socket_connect(const char *path, int type);

/*
 * A non-blocking SOCK_SEQPACKET listener with the given mode. Replaces a socket that nobody listens
 * on; anything else at the path is -EADDRINUSE.
 */
int socket_listen(const char *path, mode_t mode);

/* Never raises SIGPIPE. `fds` may be NULL. */
int socket_send(int socket, const void *data, size_t bytes, const struct socket_fds *fds);

/*
 * Returns the length received, 0 at the end, or -EMSGSIZE for a message longer than `bytes`. With
 * `fds` NULL, the kernel discards any descriptors.
 */
ssize_t socket_receive(int socket, void *data, size_t bytes, struct socket_fds *fds);

/*
 * Leaves the message queued, and gives a copy of its descriptor or -1. Receiving it would drop
 * surplus descriptors on this thread, which can block. Those make it -EMSGSIZE, as a long text
 * does. With `fd` NULL, any descriptor is surplus.
 */
ssize_t socket_peek(int socket, void *data, size_t bytes, int *fd);

void socket_fds_close(struct socket_fds *fds);

/* Adds `fd` to an epoll set, for input. */
int socket_watch(int epoll_fd, int fd, void *tag);
