/*
 * A row of the .def files is COUNTER(symbol, unit, group, the models on which a source confirms
 * its meaning, description, then { word, models } for each place that it has).
 *
 * Rows hold offsets into one block of text: pointers would need relocating, which would give every
 * process its own copy of the table.
 */
#include "base/array.h"
#include "catalog/groups.h"
#include "catalog/mali/models.h"

#include <string.h>

#define MAX_PLACES 3

enum unit {
	BEATS,
	COUNT,
	CYCLES,
	INSTRUCTIONS,
	ISSUES,
	JOBS,
	PRIMITIVES,
	QUADS,
	REQUESTS,
	TASKS,
	THREADS,
	TILES,
	TRANSACTIONS,
	WARPS,
};

static const char unit_names[][sizeof("instructions")] = {
	[BEATS] = "beats",
	[COUNT] = "count",
	[CYCLES] = "cycles",
	[INSTRUCTIONS] = "instructions",
	[ISSUES] = "issues",
	[JOBS] = "jobs",
	[PRIMITIVES] = "primitives",
	[QUADS] = "quads",
	[REQUESTS] = "requests",
	[TASKS] = "tasks",
	[THREADS] = "threads",
	[TILES] = "tiles",
	[TRANSACTIONS] = "transactions",
	[WARPS] = "warps",
};

enum symbol {
#define COUNTER(symbol, ...) symbol,
#include "catalog/mali/counters.def"
};

static const struct texts {
#define COUNTER(symbol, unit, group, confirmed, about, ...) char symbol[sizeof(#symbol "\0" about)];
#include "catalog/mali/counters.def"
} texts = {
#define COUNTER(symbol, unit, group, confirmed, about, ...) #symbol "\0" about,
#include "catalog/mali/counters.def"
};

static const struct row {
	uint16_t text_offset;
	uint16_t block : 2, unit : 4, group : 3;
	uint32_t confirmed;
	struct {
		uint32_t word : 6, models : 26;
	} places[MAX_PLACES];
} rows[] = {
#define COUNTER(symbol, unit, group, confirmed, about, ...)                                        \
	{ offsetof(struct texts, symbol), BLOCK, unit, GROUP_##group, confirmed, { __VA_ARGS__ } },
#include "catalog/mali/counters.def"
};

#include "catalog/mali/pps_order.def"

/* Where the model has a counter, as 64 * block + word; or -1. */
static int place_of(const struct mali_model *model, size_t symbol)
{
	const struct row *row = &rows[symbol];

	for (size_t i = 0; i < MAX_PLACES; i++)
		if (row->places[i].models & model->bit)
			return MALI_BLOCK_WORDS * row->block + row->places[i].word;
	return -1;
}

static int midgard_pps_id(const struct mali_model *model, size_t symbol)
{
	int id = 0;

	for (size_t i = 0; i < ARRAY_SIZE(midgard_pps_order); i++) {
		if (midgard_pps_order[i] == symbol)
			return id;
		id += place_of(model, midgard_pps_order[i]) >= 0;
	}
	return -1;
}

static bool comes_before(const struct mali_model *model, size_t symbol, int place)
{
	int own_place = place_of(model, symbol);

	return own_place >= 0 && own_place < place;
}

static int later_pps_id(const struct mali_model *model, size_t symbol)
{
	int id = 0;

	/* pps-producer has these two in each other's words; an id stays with its name. */
	if (model->bit == G31 && (symbol == BEATS_WR_LSC_WB || symbol == BEATS_WR_LSC_OTHER))
		symbol = symbol == BEATS_WR_LSC_WB ? BEATS_WR_LSC_OTHER : BEATS_WR_LSC_WB;

	int place = place_of(model, symbol);
	for (size_t i = 0; i < ARRAY_SIZE(unknown_to_pps); i++) {
		if (unknown_to_pps[i] == symbol)
			return -1;
		id -= comes_before(model, unknown_to_pps[i], place);
	}
	for (size_t other = 0; other < ARRAY_SIZE(rows); other++)
		id += comes_before(model, other, place);
	return id;
}

/* Negative if pps-producer lacks the counter. */
static int pps_id(const struct mali_model *model, size_t symbol)
{
	if (model->bit & T6XX)
		return -1;
	return model->bit & MIDGARD ? midgard_pps_id(model, symbol) : later_pps_id(model, symbol);
}

bool mali_get_counter(const struct mali_model *model, enum mali_block block, uint32_t word,
		      struct mali_counter *counter)
{
	int place = (int)(MALI_BLOCK_WORDS * block + word);

	for (size_t symbol = 0; symbol < ARRAY_SIZE(rows); symbol++) {
		const struct row *row = &rows[symbol];

		if (row->block != block || place_of(model, symbol) != place)
			continue;

		const char *text = (const char *)&texts + row->text_offset;
		int id = pps_id(model, symbol);
		*counter = (struct mali_counter){
			.about = { .symbol = text,
				   .unit = unit_names[row->unit],
				   .group = group_name(row->group),
				   .description = text + strlen(text) + 1 },
			.block = block,
			.word = word,
			.id = (uint32_t)(id >= 0 ? id : FIRST_COUNTER_ID + place),
			.unconfirmed = !(row->confirmed & model->bit),
		};
		return true;
	}
	return false;
}
