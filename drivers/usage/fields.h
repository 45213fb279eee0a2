/* What the parts of the usage source share to describe and fill their feeds. */
#pragma once

#include "drivers/source.h"

#define NO_COLUMN UINT32_MAX

/* Perfetto ids, from the first of each feed. They never change. */
enum field_id {
	ID_ENGINE_BUSY = 0,
	ID_MEMORY_RESIDENT,
	ID_MEMORY_TOTAL,
	ID_EACH_ENGINE_BUSY = 20,
	ID_EACH_ENGINE_NS = 40,
	ID_CLOCK = 100,
	ID_CLOCK_MIN,
	ID_CLOCK_MAX,
	ID_CLOCK_TOP,
	ID_CLOCK_MEAN,
	ID_DEVFREQ_CYCLES,
	ID_DEVFREQ_NS,
	ID_GOVERNOR,
	ID_POWER_STATE,
	ID_TEMPERATURE = 120,
	ID_THROTTLED,
	ID_THROTTLED_NS,
};

/* Takes an enum field_id as `id`. All but totals are in the default selection. */
uint32_t field_add(struct source *source, enum gpuring_feed feed, struct gpuring_field field);

/* Does nothing for NO_COLUMN. */
void field_set(struct source *source, enum gpuring_feed feed, uint32_t column, uint64_t word);

/* Sets a level or a state of the device feed. */
void field_set_level(struct source *source, uint32_t column, double value);

/* The position of `name` among `states`, which spaces separate; or NaN. */
double field_state(const char *states, const char *name);

/* Adds a sentence to the feed's note, unless it is there already. */
void feed_note(struct source *source, enum gpuring_feed feed, const char *sentence);
