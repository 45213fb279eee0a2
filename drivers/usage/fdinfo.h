/* The usage figures of one open DRM file, as /proc/PID/fdinfo/FD gives them. */
#pragma once

#include "drivers/usage/kept.h"

#include <stdint.h>

#define FDINFO_TEXT_BYTES 8192
#define FDINFO_ENGINES_MAX 8
#define FDINFO_NAME_BYTES 20
#define FDINFO_ABSENT UINT64_MAX

struct fdinfo_engine {
	char name[FDINFO_NAME_BYTES]; /* lower case, digits and '_' */
	uint32_t capacity;
	uint64_t busy_ns;
	uint64_t busy_cycles;
	uint64_t elapsed_cycles;
};

/* Any 64-bit member can be FDINFO_ABSENT. Memory is summed over the regions. */
struct fdinfo {
	uint64_t client_id;
	uint64_t resident_bytes;
	uint64_t total_bytes;
	uint64_t top_clock_hz;
	uint32_t engine_count;
	struct fdinfo_engine engines[FDINFO_ENGINES_MAX];
};

/* Cuts `text` up. Skips what it does not understand; false unless this is a DRM client. */
bool fdinfo_parse(char *text, struct fdinfo *info);

/* Reads and parses `process`/fdinfo/`fd`, where `process` is a folder in /proc. */
bool fdinfo_read(struct kept_file *file, const char *process, int fd, struct fdinfo *info);

/* The engine of that name, or NULL. */
const struct fdinfo_engine *fdinfo_find_engine(const struct fdinfo *info, const char *name);
