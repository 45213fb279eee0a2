/* The fields that one reader chose, and how their values come from two records. */
#pragma once

#include "catalog/formula.h"
#include "ring/description.h"
#include "ring/protocol.h"

struct projected_field {
	const struct gpuring_field *field;
	struct formula *formula;
};

struct projected_column {
	uint32_t word;
	uint32_t position;
};

struct projected_countable {
	struct gpuring_field field;
	char name[PROTOCOL_NAME_BYTES];
};

struct projection {
	const struct gpuring_gpu *gpu;
	enum gpuring_feed feed;
	struct projected_field *fields; /* those added, then what only their formulas need */
	size_t added_count;
	size_t field_count;
	struct projected_countable *countables;
	size_t countable_count;

	double *values; /* by position */
	size_t seconds_position;
	uint32_t *metric_positions;
	size_t metric_count;

	/* The totals, then the levels and states, that the present ring has. */
	struct projected_column *columns;
	size_t total_count;
	size_t column_count;
};

/* As gpuring_reader_add(). */
int projection_add(struct projection *projection, const char *name);

/* Once, after the last field is added. */
int projection_compile(struct projection *projection);

/* Finds the fields in a ring by name. Any that it lacks become unknown. */
void projection_bind(struct projection *projection, const struct ring *ring,
		     const uint32_t countable_words[PROTOCOL_MAX_COUNTABLES]);

/* Whether it reads a total for which the sampler has to keep an eye on the GPU's clock. */
bool projection_needs_clock(const struct projection *projection);

void projection_free(struct projection *projection);

/* Copies the bound columns out of a slot; check slots_intact() afterwards. */
void projection_copy(const struct projection *projection, const uint64_t *record, uint64_t *copy);

/* The values over the time between two copies; all unknown if none of it was measured. */
const double *projection_evaluate(struct projection *projection, const uint64_t *before,
				  const uint64_t *after, uint64_t measured_ns);
