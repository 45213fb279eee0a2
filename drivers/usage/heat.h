/* A GPU's temperature, and the time for which heat held its clock down. */
#pragma once

#include "drivers/source.h"
#include "drivers/usage/sysfs.h"

#define HEAT_SENSORS_MAX 16

struct heat {
	struct {
		char folder[SYSFS_PATH_BYTES];
		struct kept_file kept;
	} sensors[HEAT_SENSORS_MAX];
	size_t sensor_count;
	const char *sensor_file;
	char description[512];
	char cooler[SYSFS_PATH_BYTES]; /* the cooling device's folder, or "" */
	struct kept_file cooling_state;
	struct residency_file residency;
	uint64_t throttled_ns;
	bool throttling_known; /* at the last sample */
	uint32_t temperature_column;
	uint32_t throttled_column;
};

/* Adds the fields that this GPU has. `heat` starts zeroed. */
void heat_open(struct heat *heat, struct source *source);

/* Sets their values, `interval_ns` after the previous call; 0 takes a baseline. */
void heat_sample(struct heat *heat, struct source *source, uint64_t interval_ns);

void heat_close_files(struct heat *heat);
