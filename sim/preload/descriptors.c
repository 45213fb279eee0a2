/* Calls on descriptors. Those on the machine's own files cost no extra system call. */
#include "base/array.h"
#include "sim/model/drm.h"
#include "sim/model/live.h"
#include "sim/preload/preload.h"

#include <poll.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define REAL_PREAD REAL(pread, LARGE_FILE(pread))
#define DRM_REQUEST_TYPE 'd'

#ifdef __GLIBC__
typedef unsigned long ioctl_request;
#else
typedef int ioctl_request;
#endif

/* Only a hint, which saves the real read. */
static _Atomic int last_stream_fd = -1;

bool preload_peek_live(int fd, char *line)
{
	ssize_t length = REAL_PREAD(fd, line, LIVE_LINE_BYTES - 1, 0);

	line[MAX(length, 0)] = '\0';
	return strncmp(line, LIVE_MARK, strlen(LIVE_MARK)) == 0;
}

/* If the `length` bytes just read begin a live file's line, replaces them with its text. */
static ssize_t reveal_live(int fd, char *buffer, size_t buffer_bytes, ssize_t length)
{
	char line[LIVE_LINE_BYTES];
	char text[LIVE_TEXT_BYTES];

	if (length <= 0 || length >= LIVE_LINE_BYTES || !preload_board.state ||
	    memcmp(buffer, LIVE_MARK, MIN((size_t)length, strlen(LIVE_MARK))) != 0)
		return length;
	if (buffer[length - 1] == '\n') {
		memcpy(line, buffer, (size_t)length);
		line[length] = '\0';
	} else if (!preload_peek_live(fd, line)) {
		return length;
	}
	length = MIN(live_read(&preload_board, line, text), (ssize_t)buffer_bytes);
	if (length > 0)
		memcpy(buffer, text, (size_t)length);
	return libc_result(length);
}

static const struct sim_file *find_stream(int fd)
{
	const struct sim_state *state = preload_board.state;
	const struct sim_file *file =
		state && state->has_streams ? sim_drm_find(&preload_board, fd) : nullptr;

	if (file && file->minor == NO_NODE) {
		last_stream_fd = fd;
		return file;
	}
	if (fd == last_stream_fd)
		last_stream_fd = -1;
	return nullptr;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */

EXPORT int ioctl(int fd, ioctl_request request, ...)
{
	va_list arguments;

	va_start(arguments, request);
	void *argument = va_arg(arguments, void *);
	va_end(arguments);

	bool drm = preload_board.state && (request >> 8 & UINT8_MAX) == DRM_REQUEST_TYPE;
	struct sim_file *file = drm ? sim_drm_find(&preload_board, fd) : nullptr;
	if (!file)
		return REAL(ioctl, "ioctl")(fd, request, argument);
	return (int)libc_result(sim_drm_ioctl(&preload_board, file, (uint32_t)request, argument));
}

EXPORT ssize_t read(int fd, void *buffer, size_t bytes)
{
	const struct sim_file *stream = fd == last_stream_fd ? find_stream(fd) : nullptr;

	if (!stream) {
		ssize_t length = REAL(read, "read")(fd, buffer, bytes);

		/* To the real kernel, a stream is a file at its end. */
		stream = length ? nullptr : find_stream(fd);
		if (!stream)
			return reveal_live(fd, buffer, bytes, length);
	}
	return libc_result(msm_stream_read(&preload_board, stream, fd, buffer, bytes));
}

/* A stream must be polled alone; among other descriptors it is always ready. */
EXPORT int poll(struct pollfd *fds, nfds_t count, int timeout_ms)
{
	int ready = REAL(poll, "poll")(fds, count, timeout_ms);
	const struct sim_file *stream = count == 1 && ready == 1 ? find_stream(fds->fd) : nullptr;

	if (!stream)
		return ready;
	ready = msm_stream_poll(&preload_board, stream, timeout_ms);
	fds->revents = ready > 0 ? POLLIN : 0;
	return (int)libc_result(ready);
}

EXPORT ssize_t pread(int fd, void *buffer, size_t bytes, off_t offset)
{
	ssize_t length = REAL_PREAD(fd, buffer, bytes, offset);
	char line[LIVE_LINE_BYTES];

	if (!offset)
		return reveal_live(fd, buffer, bytes, length);
	/* A live file is given whole by the first read, however long its line is. */
	if (length > 0 && offset < LIVE_LINE_BYTES && preload_board.state &&
	    preload_peek_live(fd, line))
		return 0;
	return length;
}
ALSO_PLAIN(pread);

EXPORT ssize_t write(int fd, const void *data, size_t bytes)
{
	ssize_t length = REAL(write, "write")(fd, data, bytes);
	char line[LIVE_LINE_BYTES];
	char text[32] = "";

	if (length >= 0 || errno != EBADF || !preload_board.state)
		return length;
	if (!preload_peek_live(fd, line))
		return libc_result(-EBADF);
	memcpy(text, data, MIN(bytes, sizeof(text) - 1));

	int error = live_write(&preload_board, line, text);
	return libc_result(error ? error : (ssize_t)bytes);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
