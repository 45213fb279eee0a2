/* Whether the kernel has put a GPU to sleep. Asking does not wake it. */
#pragma once

#include "drivers/source.h"
#include "drivers/usage/kept.h"

enum power_state {
	POWER_ACTIVE,
	POWER_SUSPENDED,
	POWER_SUSPENDING,
	POWER_RESUMING,
	POWER_ERROR,
	POWER_UNKNOWN,
};

struct power {
	struct kept_file file;
	uint32_t column;
	enum power_state state; /* at the last sample */
};

/* Adds the field, if this GPU has it. `power` starts zeroed. */
void power_open(struct power *power, struct source *source);

void power_sample(struct power *power, struct source *source);
