/* Numbers and tables in sysfs. */
#pragma once

#include "drivers/probe.h"
#include "drivers/usage/kept.h"

#define SYSFS_PATH_BYTES 384
#define SYSFS_PAGE_BYTES 4096
#define RESIDENCY_ROWS_MAX 64

/* The time spent at each clock or cooling state, as the kernel counts it. */
struct residency {
	size_t row_count;
	struct residency_row {
		uint64_t state;
		uint64_t ms;
	} rows[RESIDENCY_ROWS_MAX];
};

/* A file that holds such a table. */
struct residency_file {
	const char *folder;
	const char *name; /* NULL if this kernel has none */
	struct kept_file kept;
	struct residency last;
};

/* NaN if the file is missing, fails or holds no number. */
double sysfs_number(const char *folder, const char *name);
double sysfs_kept_number(struct kept_file *file, const char *folder, const char *name);

/* The higher of two such numbers, or the one that is known. fmax() would load libm. */
double sysfs_highest(double left, double right);

/* Finds the first folder in `parent` within the GPU's own. Else leaves `found` empty. */
bool sysfs_find_child(const struct gpu *gpu, const char *parent, char found[SYSFS_PATH_BYTES]);

/* Finds the GPU's hwmon folder, unless the GPU can sleep: reading there would keep it awake. */
bool sysfs_find_hwmon(const struct gpu *gpu, char found[SYSFS_PATH_BYTES]);

/* Takes each line's first number as a state and its last as the time. Cuts `text` up. */
void residency_parse(char *text, struct residency *table);

/* Both texts must outlive `file`. */
void residency_find(struct residency_file *file, const char *folder, const char *name);

/*
 * Leaves in `gained` each row's time since the previous call. That has no rows if the file is
 * missing, or the kernel's counts were reset.
 */
void residency_update(struct residency_file *file, struct residency *gained);
