#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

[[gnu::format(printf, 1, 0)]]
static int open_formatted(const char *format, va_list arguments)
{
	char path[PATH_MAX];

	if (vsnprintf(path, sizeof(path), format, arguments) >= (int)sizeof(path))
		return -ENAMETOOLONG;

	int fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

int file_open(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	int fd = open_formatted(format, arguments);
	va_end(arguments);
	return fd;
}

int file_reread(int fd, char *text, size_t text_bytes)
{
	ssize_t length = pread(fd, text, text_bytes - 1, 0);

	if (length < 0) {
		text[0] = '\0';
		return -errno;
	}
	if (length && text[length - 1] == '\n')
		length--;
	text[length] = '\0';
	return (int)length;
}

int file_reread_number(int fd, int64_t *number)
{
	char text[32];
	char *end;
	int length = file_reread(fd, text, sizeof(text));

	if (length < 0)
		return length;
	*number = strtoll(text, &end, 10);
	return end == text ? -ENODATA : 0;
}

int file_read(char *text, size_t text_bytes, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	int fd = open_formatted(format, arguments);
	va_end(arguments);
	if (fd < 0) {
		text[0] = '\0';
		return fd;
	}

	int length = file_reread(fd, text, text_bytes);
	close(fd);
	return length;
}

int file_write(const char *path, int flags, const char *text)
{
	int fd = open(path, flags | O_WRONLY | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);

	if (fd < 0)
		return -errno;

	int error = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return error;
}

void file_close(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}
