/* The fields for busy time and memory, which the device and processes feeds have alike. */
#pragma once

#include "drivers/source.h"
#include "drivers/usage/ledger.h"

#define LOAD_FORMULA_BYTES 64

struct load_fields {
	enum gpuring_feed feed;
	uint32_t engine_count;
	uint32_t engine_columns[FDINFO_ENGINES_MAX];
	uint32_t resident_column;
	uint32_t total_column;
	char engine_formulas[FDINFO_ENGINES_MAX][LOAD_FORMULA_BYTES];
	char busiest_formula[(FDINFO_ENGINES_MAX + 1) * LOAD_FORMULA_BYTES];
};

/* Adds a field for each thing that `layout` has. */
void load_add_fields(struct load_fields *fields, struct source *source, enum gpuring_feed feed,
		     const struct fdinfo *layout);

void load_set_values(const struct load_fields *fields, struct source *source, struct tally *tally);
