/* What glibc's _FORTIFY_SOURCE calls in place of the plain functions, as in Debian's libdrm. */
#include "sim/preload/preload.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

/* Declares and begins to define a function that no header declares in this build. */
#define FORTIFIED(declaration)                                                                     \
	EXPORT declaration;                                                                        \
	declaration

static size_t checked(size_t bytes, size_t room_bytes)
{
	if (bytes > room_bytes)
		abort();
	return bytes;
}

FORTIFIED(int __open64_2(const char *path, int flags))
{
	return open(path, flags);
}

FORTIFIED(int __openat64_2(int folder_fd, const char *path, int flags))
{
	return openat(folder_fd, path, flags);
}

FORTIFIED(ssize_t __read_chk(int fd, void *buffer, size_t bytes, size_t room_bytes))
{
	return read(fd, buffer, checked(bytes, room_bytes));
}

FORTIFIED(ssize_t __pread64_chk(int fd, void *buffer, size_t bytes, off_t offset,
				size_t room_bytes))
{
	return pread(fd, buffer, checked(bytes, room_bytes), offset);
}

FORTIFIED(int __poll_chk(struct pollfd *fds, nfds_t count, int timeout_ms, size_t room_bytes))
{
	return poll(fds, checked(count, room_bytes / sizeof(*fds)), timeout_ms);
}

FORTIFIED(ssize_t __readlink_chk(const char *path, char *target, size_t bytes, size_t room_bytes))
{
	return readlink(path, target, checked(bytes, room_bytes));
}

FORTIFIED(ssize_t __readlinkat_chk(int folder_fd, const char *path, char *target, size_t bytes,
				   size_t room_bytes))
{
	return readlinkat(folder_fd, path, target, checked(bytes, room_bytes));
}

FORTIFIED(char *__realpath_chk(const char *path, char *resolved, size_t room_bytes))
{
	checked(PATH_MAX, room_bytes);
	return realpath(path, resolved);
}
