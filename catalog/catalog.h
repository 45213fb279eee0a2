/* The rows that every GPU's tables are made of. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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
