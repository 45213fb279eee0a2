/* The rows that every GPU's tables are made of. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Where Perfetto's counter ids begin. pps-producer's come first, and metrics.def has its own. */
enum {
	FIRST_COUNTER_ID = 256,
	FIRST_DRIVER_ID = 1900, /* a driver's own totals and constants */
	FIRST_DEVICE_ID = 2000,
	FIRST_PROCESSES_ID = 2500,
	FIRST_COUNTABLE_ID = 3000,
	FIRST_CORES_ID = 4096,
};

/* Units and groups are spelt as in struct gpuring_field. */
struct catalog_counter {
	const char *symbol;
	const char *unit;
	const char *group;
	const char *description;
};

struct catalog_metric {
	const char *name;
	const char *unit;
	const char *group;
	const char *description;
	const char *formula;
	uint32_t id; /* in Perfetto; never changes */
	bool unconfirmed;
};
