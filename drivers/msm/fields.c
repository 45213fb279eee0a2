#include "catalog/formula.h"
#include "drivers/msm/msm.h"

#include <assert.h>
#include <stdlib.h>

/* Perfetto ids. */
enum {
	BUSY_NS_ID = FIRST_DRIVER_ID + 1,
	CORES_ID,
	TOP_CLOCK_HZ_ID = FIRST_DRIVER_ID + 10,
	CHIP_ID_ID,
};

static bool is_listed(const struct tally *tally, const struct adreno_countable *countable)
{
	for (uint32_t column = TALLY_CLOCK; column < tally->listed_end; column++)
		if (tally->counters[column].group == countable->group &&
		    tally->counters[column].selector == countable->selector)
			return true;
	return false;
}

/* A formula_resolver that lists each countable it meets, and passes over other names. */
static int list_countable(void *context, const char *name)
{
	struct tally *tally = context;
	struct adreno_countable countable;
	struct catalog_counter about;
	uint32_t id;

	if (!adreno_describe(name, &about, &id) ||
	    !adreno_find_countable(tally->generation, name, &countable) ||
	    is_listed(tally, &countable))
		return 0;
	assert(tally->listed_end < TALLY_MAX_LISTED);
	source_add_field(tally->source, GPURING_FEED_COUNTERS,
			 &(struct gpuring_field){ .name = name,
						  .unit = about.unit,
						  .description = about.description,
						  .group = about.group,
						  .id = id,
						  .kind = GPURING_KIND_TOTAL });
	tally->counters[tally->listed_end++] =
		(struct tally_counter){ .users = 1,
					.group = (uint8_t)countable.group,
					.selector = (uint8_t)countable.selector };
	return 0;
}

static void add_constants(struct source *source, const struct adreno_chip *chip,
			  uint64_t top_clock_hz)
{
	source_add_constant(source, GPURING_FEED_COUNTERS, "CHIP_ID", CHIP_ID_ID, chip->id,
			    "The chip's id, without its speed bin");
	source_add_constant(source, GPURING_FEED_COUNTERS, "TOP_CLOCK_HZ", TOP_CLOCK_HZ_ID,
			    (double)top_clock_hz, "The highest core clock");
	if (chip->cores)
		source_add_constant(source, GPURING_FEED_COUNTERS, "CORES", CORES_ID, chip->cores,
				    "Shader cores");
}

void msm_add_fields(struct tally *tally, const struct adreno_chip *chip, uint64_t top_clock_hz)
{
	struct source *source = tally->source;
	struct catalog_metric metric;

	source_add_field(source, GPURING_FEED_COUNTERS,
			 &(struct gpuring_field){ .name = "BUSY_NS",
						  .unit = "ns",
						  .description = "Time in which the GPU had work",
						  .group = "system",
						  .id = BUSY_NS_ID,
						  .kind = GPURING_KIND_TOTAL });
	tally->generation = chip->generation;
	tally->listed_end = TALLY_CLOCK;
	list_countable(tally, ADRENO_CLOCK_COUNTABLE);
	list_countable(tally, adreno_busy_countable(chip->generation));
	add_constants(source, chip, top_clock_hz);
	for (size_t i = 0; adreno_get_metric(chip->generation, i, &metric); i++) {
		struct formula *formula = nullptr;

		formula_compile(metric.formula, metric.unit, list_countable, tally, &formula);
		free(formula);
		source_add_metric(source, GPURING_FEED_COUNTERS, &metric);
	}
	tally->column_count = tally->listed_end + SOURCE_MAX_COUNTABLES;
	source->feeds[GPURING_FEED_COUNTERS].spare_columns = SOURCE_MAX_COUNTABLES;
}
