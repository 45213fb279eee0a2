/* The small files of sysfs and procfs. Errors are negative errnos. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Opens the file at a formatted path read-only. */
[[nodiscard, gnu::format(printf, 1, 2)]]
int file_open(const char *format, ...);

/* Reads an open file from its start as a string without the final newline; returns the length. */
int file_reread(int fd, char *text, size_t text_bytes);

/* The same for a file that holds one decimal number. */
int file_reread_number(int fd, int64_t *number);

/* Opens, reads and closes. */
[[gnu::format(printf, 3, 4)]]
int file_read(char *text, size_t text_bytes, const char *format, ...);

/* Writes to an existing file; with O_CREAT in `flags`, to a new one that only its owner can use. */
int file_write(const char *path, int flags, const char *text);

/* Closes `*fd` unless it is negative, and leaves -1. */
void file_close(int *fd);
