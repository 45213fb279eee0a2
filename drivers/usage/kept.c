#include "drivers/usage/kept.h"

#include "base/array.h"
#include "base/file.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#define USUAL_FD_LIMIT 1024

/* Only in the lower half, so that no number of GPU clients can use up the descriptors. */
static bool may_keep(int fd)
{
	struct rlimit limit = { .rlim_cur = USUAL_FD_LIMIT };

	getrlimit(RLIMIT_NOFILE, &limit); /* the sandbox refuses this, but keeps few files */
	return (rlim_t)fd < MIN(limit.rlim_cur, USUAL_FD_LIMIT) / 2;
}

int kept_read(struct kept_file *file, char *text, size_t text_bytes, const char *format, ...)
{
	int length = file->is_open ? file_reread(file->fd, text, text_bytes) : 0;
	char path[PATH_MAX];
	va_list arguments;

	if (length > 0)
		return length;
	kept_close(file);
	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);

	int fd = file_open("%s", path);
	if (fd < 0) {
		text[0] = '\0';
		return fd;
	}
	*file = (struct kept_file){ .is_open = true, .fd = fd };
	length = file_reread(fd, text, text_bytes);
	if (length <= 0 || !may_keep(fd))
		kept_close(file);
	return length;
}

void kept_close(struct kept_file *file)
{
	if (file->is_open)
		close(file->fd);
	file->is_open = false;
}
