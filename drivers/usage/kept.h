/* Files of sysfs and /proc that are read at every sample. Kept open, each costs one system call. */
#pragma once

#include <stddef.h>

/* Starts zeroed. */
struct kept_file {
	bool is_open;
	int fd;
};

/*
 * Like file_read(), and always given the same path. That is opened anew when the file gives an
 * error or nothing, as it does once its device or process has gone.
 */
[[gnu::format(printf, 4, 5)]]
int kept_read(struct kept_file *file, char *text, size_t text_bytes, const char *format, ...);

void kept_close(struct kept_file *file);
