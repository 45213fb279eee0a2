#include "drivers/usage/power.h"

#include "drivers/usage/fields.h"

#include <math.h>

/* In the order of enum power_state. */
#define POWER_STATES "active suspended suspending resuming error"

static double read_state(struct power *power, const struct gpu *gpu)
{
	char name[32];

	kept_read(&power->file, name, sizeof(name), "%s/power/runtime_status", gpu->sysfs);
	return field_state(POWER_STATES, name);
}

void power_open(struct power *power, struct source *source)
{
	static const struct gpuring_field field = {
		.name = "power_state",
		.id = ID_POWER_STATE,
		.kind = GPURING_KIND_STATE,
		.states = POWER_STATES,
		.description = "Whether the kernel has put the GPU to sleep",
	};

	power->column = isnan(read_state(power, source->gpu))
				? NO_COLUMN
				: field_add(source, GPURING_FEED_DEVICE, field);
	kept_close(&power->file);
}

void power_sample(struct power *power, struct source *source)
{
	double state = read_state(power, source->gpu);

	power->state = isnan(state) ? POWER_UNKNOWN : (enum power_state)state;
	field_set_level(source, power->column, state);
}
