#include "drivers/panfrost/fields.h"

#include "base/array.h"
#include "base/text.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

/* For an unknown GPU's activity counters: every Mali with its layout has them in these words. */
#define STAND_IN_PRODUCT_ID 0x7212

static struct gpuring_field field_of(const struct mali_counter *counter)
{
	return (struct gpuring_field){ .name = counter->about.symbol,
				       .unit = counter->about.unit,
				       .description = counter->about.description,
				       .group = counter->about.group,
				       .id = counter->id,
				       .kind = GPURING_KIND_TOTAL,
				       .unconfirmed = counter->unconfirmed };
}

static void add_clock_totals(struct source *source)
{
	source_add_field(
		source, GPURING_FEED_COUNTERS,
		&(struct gpuring_field){ .name = "CLOCK_CYCLES",
					 .unit = "cycles",
					 .description = "Cycles of the GPU clock, busy or idle",
					 .id = FIRST_DRIVER_ID });
	source_add_field(source, GPURING_FEED_COUNTERS,
			 &(struct gpuring_field){ .name = "BUSY_NS",
						  .unit = "ns",
						  .description = "Time in which the GPU had work",
						  .id = FIRST_DRIVER_ID + 1 });
}

/* Whether it counts the GPU's or a job slot's active cycles; if so, the layout learns where. */
static bool note_activity(struct dump_layout *layout, const struct mali_counter *counter)
{
	if (strcmp(counter->about.symbol, "GPU_ACTIVE") == 0)
		layout->active_word = counter->word;
	else if (fnmatch("JS[0-2]_ACTIVE", counter->about.symbol, 0) == 0)
		layout->job_slot_words[layout->job_slot_count++] = counter->word;
	else
		return false;
	return true;
}

static void add_counters(struct source *source, const struct mali_model *model, bool known,
			 struct dump_layout *layout)
{
	for (enum mali_block kind = 0; kind < MALI_BLOCK_COUNT; kind++) {
		layout->columns[kind].first = source->feeds[GPURING_FEED_COUNTERS].column_count;
		for (uint32_t word = DUMP_HEADER_WORDS; word < DUMP_BLOCK_WORDS; word++) {
			struct mali_counter counter;

			if (!mali_get_counter(model, kind, word, &counter) ||
			    !(note_activity(layout, &counter) || known))
				continue;
			counter.unconfirmed |= !known;

			struct gpuring_field field = field_of(&counter);
			source_add_field(source, GPURING_FEED_COUNTERS, &field);
			dump_add_column(&layout->columns[kind], word);
		}
	}
}

static void add_constants(struct source *source, const struct mali_params *params,
			  const struct dump_layout *layout)
{
	const struct {
		const char *name;
		uint64_t value;
		const char *description;
	} constants[] = {
		{ "CORES", layout->cores, "Shader cores" },
		{ "SLICES", layout->slices, "Slices of the L2 cache" },
		{ "BUS_BYTES", (UINT64_C(1) << (params->l2_features >> 24 & 31)) / 8,
		  "Bytes in one beat of the memory bus" },
		{ "PRODUCT_ID", params->product_id, "The GPU's product id" },
		{ "SHADER_PRESENT", params->shader_present, "A bit for each shader core" },
		{ "L2_PRESENT", params->l2_present, "A bit for each core group" },
	};

	for (uint32_t i = 0; i < ARRAY_SIZE(constants); i++)
		source_add_constant(source, GPURING_FEED_COUNTERS, constants[i].name,
				    FIRST_DRIVER_ID + 2 + i, (double)constants[i].value,
				    constants[i].description);
}

static void add_per_core(struct source *source, const struct mali_model *model,
			 struct dump_block *block)
{
	block->cores_column = source->feeds[GPURING_FEED_CORES].column_count;
	for (uint32_t word = DUMP_HEADER_WORDS; word < DUMP_BLOCK_WORDS; word++) {
		struct mali_counter counter;
		char name[2 * SOURCE_NAME_BYTES];

		if (!mali_get_counter(model, block->kind, word, &counter))
			continue;
		snprintf(name, sizeof(name), "%s.%s%" PRIu32, counter.about.symbol,
			 block->kind == MALI_BLOCK_CORE ? "core" : "slice", block->number);

		struct gpuring_field field = field_of(&counter);
		field.name = name;
		field.id = FIRST_CORES_ID + block->offset + word;
		source_add_field(source, GPURING_FEED_CORES, &field);
	}
}

static void name_unknown_model(struct source *source, uint64_t product_id)
{
	snprintf(source->gpu->model, sizeof(source->gpu->model), "Mali 0x%04" PRIx64, product_id);
	for (enum gpuring_feed feed = GPURING_FEED_COUNTERS; feed <= GPURING_FEED_CORES; feed++)
		snprintf(source->feeds[feed].note, SOURCE_TEXT_BYTES,
			 "unknown Mali product id 0x%04" PRIx64
			 ": only the counters that every Mali shares are read; please report it "
			 "with 'gpuring doctor --bundle FILE'",
			 product_id);
}

void panfrost_describe(struct source *source, const struct mali_params *params, bool has_clock,
		       struct dump_layout *layout)
{
	const struct mali_model *known = mali_find_model((uint32_t)params->product_id);
	const struct mali_model *model = known ? known : mali_find_model(STAND_IN_PRODUCT_ID);
	struct catalog_metric metric;

	dump_lay_out(layout, known, params);
	if (has_clock)
		add_clock_totals(source);
	else
		text_copy(
			source->feeds[GPURING_FEED_COUNTERS].note, SOURCE_TEXT_BYTES,
			"gpu_busy and gpu_clock are absent, as the kernel gives no GPU clock; give "
			"the GPU an operating-points table in the device tree");
	add_counters(source, model, known, layout);
	add_constants(source, params, layout);
	for (size_t i = 0; mali_get_metric(model, i, &metric); i++) {
		metric.unconfirmed |= !known;
		source_add_metric(source, GPURING_FEED_COUNTERS, &metric);
	}

	if (!known) {
		name_unknown_model(source, params->product_id);
		return;
	}
	text_copy(source->gpu->model, sizeof(source->gpu->model), known->name);
	for (uint32_t i = 0; i < layout->block_count; i++)
		if (layout->blocks[i].kind >= MALI_BLOCK_L2)
			add_per_core(source, known, &layout->blocks[i]);
}
