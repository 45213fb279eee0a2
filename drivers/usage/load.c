#include "drivers/usage/load.h"

#include "base/clock.h"
#include "drivers/total.h"
#include "drivers/usage/fields.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define NS_PER_PERCENT_SECOND (NS_PER_S / 100)

static void add_engine(struct load_fields *fields, struct source *source, uint32_t position,
		       const struct fdinfo_engine *engine)
{
	char *formula = fields->engine_formulas[position];
	char total_name[FDINFO_NAME_BYTES + sizeof("ENGINE__NS")];
	char share_name[SOURCE_NAME_BYTES];
	const struct gpuring_field total = {
		.name = total_name,
		.id = ID_EACH_ENGINE_NS + position,
		.kind = GPURING_KIND_TOTAL,
		.unit = "ns",
		.description = "Time that jobs spent on this engine, added as each one ends",
	};
	const struct gpuring_field share = {
		.name = share_name,
		.id = ID_EACH_ENGINE_BUSY + position,
		.kind = GPURING_KIND_METRIC,
		.unit = "percent",
		.formula = formula,
		.description = "The share of time for which this engine ran jobs",
	};

	snprintf(share_name, sizeof(share_name), "engine_%s_busy", engine->name);
	snprintf(total_name, sizeof(total_name), "engine_%s_ns", engine->name);
	for (char *letter = total_name; *letter; letter++)
		*letter = (char)toupper((unsigned char)*letter);
	snprintf(formula, LOAD_FORMULA_BYTES, "%s / DT / %" PRIu64, total_name,
		 engine->capacity * NS_PER_PERCENT_SECOND);
	fields->engine_columns[position] = field_add(source, fields->feed, total);
	field_add(source, fields->feed, share);
}

static void add_busiest(struct load_fields *fields, struct source *source)
{
	char *formula = fields->busiest_formula;
	size_t length = 0;

	for (uint32_t i = 0; i < fields->engine_count; i++)
		length +=
			(size_t)snprintf(formula + length, sizeof(fields->busiest_formula) - length,
					 "%s%s%s", i ? ", " : "max(", fields->engine_formulas[i],
					 i + 1 == fields->engine_count ? ")" : "");
	field_add(
		source, fields->feed,
		(struct gpuring_field){
			.name = "engine_busy",
			.id = ID_ENGINE_BUSY,
			.kind = GPURING_KIND_METRIC,
			.unit = "percent",
			.formula = fields->engine_count > 1 ? formula : fields->engine_formulas[0],
			.description = "The share of time for which the busiest engine ran jobs",
		});
}

void load_add_fields(struct load_fields *fields, struct source *source, enum gpuring_feed feed,
		     const struct fdinfo *layout)
{
	static const struct gpuring_field resident = {
		.name = "memory_resident",
		.id = ID_MEMORY_RESIDENT,
		.kind = GPURING_KIND_LEVEL,
		.unit = "bytes",
		.group = "memory",
		.description = "Buffers that are in memory; a shared one counts for each client",
	};
	static const struct gpuring_field total = {
		.name = "memory_total",
		.id = ID_MEMORY_TOTAL,
		.kind = GPURING_KIND_LEVEL,
		.unit = "bytes",
		.group = "memory",
		.description = "All buffers, in memory or not; a shared one counts for each client",
	};

	fields->feed = feed;
	fields->engine_count = layout->engine_count;
	for (uint32_t i = 0; i < layout->engine_count; i++)
		add_engine(fields, source, i, &layout->engines[i]);
	if (layout->engine_count)
		add_busiest(fields, source);
	fields->resident_column = layout->resident_bytes == FDINFO_ABSENT
					  ? NO_COLUMN
					  : field_add(source, feed, resident);
	fields->total_column =
		layout->total_bytes == FDINFO_ABSENT ? NO_COLUMN : field_add(source, feed, total);
}

static uint64_t bytes_level(uint64_t bytes)
{
	return source_level(bytes == FDINFO_ABSENT ? NAN : (double)bytes);
}

void load_set_values(const struct load_fields *fields, struct source *source, struct tally *tally)
{
	uint32_t newly_uncounted = tally->uncounted & ~tally->shown_uncounted;

	tally->shown_uncounted = tally->uncounted;
	for (uint32_t i = 0; i < fields->engine_count; i++) {
		if (newly_uncounted & 1U << i)
			total_leap(&tally->busy_ns[i]);
		field_set(source, fields->feed, fields->engine_columns[i],
			  tally->uncounted & 1U << i ? SOURCE_UNKNOWN : tally->busy_ns[i]);
	}
	field_set(source, fields->feed, fields->resident_column,
		  bytes_level(tally->resident_bytes));
	field_set(source, fields->feed, fields->total_column, bytes_level(tally->total_bytes));
}
