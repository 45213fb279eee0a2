/* The names that Debian's libdrm and zlib import from glibc, so that they also load under musl. */
#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Every format here is the caller's. */
#pragma GCC diagnostic ignored "-Wformat-nonliteral"

#define DEFINE(type, name, parameters)                                                             \
	[[gnu::visibility("default")]] type glibc_##name parameters __asm__(#name);                \
	type glibc_##name parameters
#define FORWARD(type, name, parameters, call)                                                      \
	DEFINE(type, name, parameters)                                                             \
	{                                                                                          \
		return call;                                                                       \
	}
#define FORWARD_FORMAT(name, parameters, call)                                                     \
	DEFINE(int, name, parameters)                                                              \
	{                                                                                          \
		va_list values;                                                                    \
		va_start(values, format);                                                          \
		int length = call;                                                                 \
		va_end(values);                                                                    \
		return length;                                                                     \
	}
#define FORMAT const char *format
#define LEVEL int
#define ROOM size_t

/* clang-format off */
/* musl has these, but as aliases that the preloaded model would not see. */
FORWARD(int, open64, (const char *path, int flags, mode_t mode), open(path, flags, mode))
FORWARD(FILE *, fopen64, (const char *path, const char *mode), fopen(path, mode))
FORWARD(int, stat64, (const char *path, struct stat *status), stat(path, status))
FORWARD(int, fstat64, (int fd, struct stat *status), fstat(fd, status))
FORWARD(struct dirent *, readdir64, (DIR *folder), readdir(folder))

FORWARD(char *, __realpath_chk, (const char *path, char *out, ROOM), realpath(path, out))
FORWARD(char *, __strcat_chk, (char *out, const char *text, size_t room),
	strncat(out, text, room - strlen(out) - 1))
FORWARD(int, __vasprintf_chk, (char **out, LEVEL, FORMAT, va_list values),
	vasprintf(out, format, values))
FORWARD(int, __vfprintf_chk, (FILE *out, LEVEL, FORMAT, va_list values),
	vfprintf(out, format, values))
FORWARD(int, __vsnprintf_chk, (char *out, size_t bytes, LEVEL, ROOM, FORMAT, va_list values),
	vsnprintf(out, bytes, format, values))
FORWARD_FORMAT(__asprintf_chk, (char **out, LEVEL, FORMAT, ...), vasprintf(out, format, values))
FORWARD_FORMAT(__fprintf_chk, (FILE *out, LEVEL, FORMAT, ...), vfprintf(out, format, values))
FORWARD_FORMAT(__printf_chk, (LEVEL, FORMAT, ...), vprintf(format, values))
FORWARD_FORMAT(__snprintf_chk, (char *out, size_t bytes, LEVEL, ROOM, FORMAT, ...),
	vsnprintf(out, bytes, format, values))
FORWARD_FORMAT(__sprintf_chk, (char *out, LEVEL, size_t room, FORMAT, ...),
	vsnprintf(out, room, format, values))
