#include "ring/projection.h"

#include "base/array.h"
#include "base/text.h"
#include "catalog/catalog.h"
#include "ring/slots.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct gpuring_field seconds_field = { .name = "DT", .kind = GPURING_KIND_CONSTANT };

static int find_position(const struct projection *projection, const char *name)
{
	for (size_t i = 0; i < projection->field_count; i++)
		if (strcmp(projection->fields[i].field->name, name) == 0)
			return (int)i;
	return -ENOENT;
}

static int append(struct projection *projection, const struct gpuring_field *field)
{
	struct projected_field *fields =
		array_grow(projection->fields, projection->field_count, sizeof(*fields));

	if (!fields)
		return -ENOMEM;
	projection->fields = fields;
	fields[projection->field_count] = (struct projected_field){ .field = field };
	return (int)projection->field_count++;
}

static int resolve(void *context, const char *name)
{
	struct projection *projection = context;
	int position = find_position(projection, name);

	if (position >= 0)
		return position;

	const struct gpuring_field *field =
		gpuring_gpu_find_field(projection->gpu, projection->feed, name);
	return field ? append(projection, field) : -ENOENT;
}

static bool may_be_countable(const struct projection *projection, const char *name)
{
	size_t length = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.");

	return gpuring_gpu_get_feed(projection->gpu, projection->feed)->extensible && length &&
	       !name[length] && length < PROTOCOL_NAME_BYTES;
}

static int add_countable(struct projection *projection, const char *name)
{
	if (projection->countable_count == PROTOCOL_MAX_COUNTABLES)
		return -E2BIG;
	if (!projection->countables)
		projection->countables =
			calloc(PROTOCOL_MAX_COUNTABLES, sizeof(*projection->countables));
	if (!projection->countables)
		return -ENOMEM;

	struct projected_countable *countable =
		&projection->countables[projection->countable_count];
	text_copy(countable->name, sizeof(countable->name), name);
	countable->field = (struct gpuring_field){
		.name = countable->name,
		.unit = "count",
		.description = "A hardware countable added by name",
		.group = "system",
		.formula = "",
		.states = "",
		.id = FIRST_COUNTABLE_ID + (uint32_t)projection->countable_count,
		.kind = GPURING_KIND_TOTAL,
	};

	int position = append(projection, &countable->field);
	projection->countable_count += position >= 0;
	return position;
}

int projection_add(struct projection *projection, const char *name)
{
	int position = resolve(projection, name);

	if (position == -ENOENT && may_be_countable(projection, name))
		position = add_countable(projection, name);
	projection->added_count = projection->field_count;
	return position;
}

int projection_compile(struct projection *projection)
{
	int result = append(projection, &seconds_field);

	projection->seconds_position = projection->field_count - 1;
	for (size_t i = 0; i < projection->field_count && result >= 0; i++) {
		const struct gpuring_field *field = projection->fields[i].field;
		struct formula *formula = nullptr;

		if (field->kind == GPURING_KIND_METRIC)
			result = formula_compile(field->formula, field->unit, resolve, projection,
						 &formula);
		projection->fields[i].formula = formula;
	}
	if (result < 0)
		return result == -ENOMEM ? result : -EPROTO;

	projection->values = calloc(projection->field_count, sizeof(*projection->values));
	projection->columns = calloc(projection->field_count, sizeof(*projection->columns));
	projection->metric_positions = calloc(projection->field_count, sizeof(uint32_t));
	if (!projection->values || !projection->columns || !projection->metric_positions)
		return -ENOMEM;
	for (uint32_t i = 0; i < projection->field_count; i++)
		if (projection->fields[i].formula)
			projection->metric_positions[projection->metric_count++] = i;
	return 0;
}

/* 0 if the ring has no such column. */
static uint32_t find_word(const struct projection *projection, const struct gpuring_field *field,
			  const struct ring *ring, const uint32_t *countable_words)
{
	for (size_t i = 0; i < projection->countable_count; i++)
		if (field == &projection->countables[i].field)
			return countable_words[i] < ring->slot_words ? countable_words[i] : 0;

	const struct field_layout *entry = description_find(ring, field->name);
	return entry && entry->kind == field->kind ? entry->word : 0;
}

static void bind_columns(struct projection *projection, const struct ring *ring,
			 const uint32_t *countable_words, bool totals)
{
	for (uint32_t i = 0; i < projection->field_count; i++) {
		const struct gpuring_field *field = projection->fields[i].field;

		if (!kind_has_column(field->kind) || (field->kind == GPURING_KIND_TOTAL) != totals)
			continue;

		uint32_t word = find_word(projection, field, ring, countable_words);
		if (word)
			projection->columns[projection->column_count++] =
				(struct projected_column){ .word = word, .position = i };
	}
}

static void forget_values(struct projection *projection)
{
	for (size_t i = 0; i < projection->field_count; i++)
		projection->values[i] = NAN;
}

void projection_bind(struct projection *projection, const struct ring *ring,
		     const uint32_t countable_words[PROTOCOL_MAX_COUNTABLES])
{
	projection->column_count = 0;
	bind_columns(projection, ring, countable_words, true);
	projection->total_count = projection->column_count;
	bind_columns(projection, ring, countable_words, false);
	forget_values(projection);
}

bool projection_needs_clock(const struct projection *projection)
{
	return find_position(projection, "CLOCK_CYCLES") >= 0 ||
	       find_position(projection, "BUSY_NS") >= 0;
}

void projection_free(struct projection *projection)
{
	for (size_t i = 0; i < projection->field_count; i++)
		free(projection->fields[i].formula);
	free(projection->fields);
	free(projection->countables);
	free(projection->values);
	free(projection->metric_positions);
	free(projection->columns);
}

void projection_copy(const struct projection *projection, const uint64_t *record, uint64_t *copy)
{
	const struct projected_column *columns = projection->columns;
	size_t count = projection->column_count;

#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++)
		copy[i] = slots_load(&record[columns[i].word]);
}

static void restore_constants(struct projection *projection)
{
	for (size_t i = 0; i < projection->field_count; i++)
		if (projection->fields[i].field->kind == GPURING_KIND_CONSTANT)
			projection->values[i] = projection->fields[i].field->constant;
}

/* A total with its top bit set is not being counted; one that leaps was not, for a while. */
static double increase(uint64_t before, uint64_t after)
{
	uint64_t rise = after - before;

	return (int64_t)(before | after) < 0 || rise >= RECORD_TOTAL_LEAP ? NAN
									  : (double)(int64_t)rise;
}

const double *projection_evaluate(struct projection *projection, const uint64_t *before,
				  const uint64_t *after, uint64_t measured_ns)
{
	const struct projected_column *columns = projection->columns;
	double *values = projection->values;
	size_t total_count = projection->total_count;

	if (!measured_ns) {
		forget_values(projection);
		return values;
	}
	if (isnan(values[projection->seconds_position]))
		restore_constants(projection);
	values[projection->seconds_position] = (double)(int64_t)measured_ns * 1e-9;

#pragma GCC unroll 4
	for (size_t i = 0; i < total_count; i++)
		values[columns[i].position] = increase(before[i], after[i]);
	for (size_t i = total_count; i < projection->column_count; i++)
		memcpy(&values[columns[i].position], &after[i], sizeof(double));
	for (size_t i = 0; i < projection->metric_count; i++) {
		uint32_t position = projection->metric_positions[i];

		values[position] = formula_evaluate(projection->fields[position].formula, values);
	}
	return values;
}
