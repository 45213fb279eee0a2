#include "cli/summary/series.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/text.h"
#include "catalog/formula.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

double series_find_state(struct series_field *field, const char *name)
{
	struct series_states *states = field->states;
	size_t position = 0;

	while (position < states->count &&
	       strncmp(states->names[position], name, sizeof(states->names[0]) - 1) != 0)
		position++;
	if (position == SERIES_MAX_STATES)
		return NAN;
	if (position == states->count)
		text_copy(states->names[states->count++], sizeof(states->names[0]), name);
	return (double)position;
}

static int add_states(struct series_field *field, const char *names)
{
	struct series_states *states = calloc(1, sizeof(*states));

	if (!states)
		return -ENOMEM;
	while (names && *names && states->count < SERIES_MAX_STATES)
		names = text_take_word(states->names[states->count++], sizeof(states->names[0]),
				       names, " ");
	field->states = states;
	return 0;
}

static int make_room(struct series *series)
{
	if (series->field_count == SERIES_MAX_FIELDS)
		return -E2BIG;

	struct series_field *fields =
		array_grow(series->fields, series->field_count, sizeof(*fields));
	if (!fields)
		return -ENOMEM;
	series->fields = fields;

	double *inputs = reallocarray(series->inputs, series->field_count + 2, sizeof(*inputs));
	if (!inputs)
		return -ENOMEM;
	series->inputs = inputs;
	return 0;
}

int series_add_field(struct series *series, const struct gpuring_field *field, bool hidden)
{
	struct series_field copy = { .name_length = strlen(field->name),
				     .kind = field->kind,
				     .hidden = hidden,
				     .lowest = INFINITY,
				     .highest = -INFINITY,
				     .value = field->constant };
	int error = copy.name_length < sizeof(copy.name) ? make_room(series) : -ENAMETOOLONG;

	if (!error && field->kind == GPURING_KIND_STATE)
		error = add_states(&copy, field->states);
	if (!error && field->kind == GPURING_KIND_METRIC &&
	    !(copy.formula_text = strdup(field->formula)))
		error = -ENOMEM;
	if (error)
		return error;
	text_copy(copy.name, sizeof(copy.name), field->name);
	text_copy(copy.unit, sizeof(copy.unit), field->unit);
	text_copy(copy.group, sizeof(copy.group), field->group);
	series->fields[series->field_count] = copy;
	return (int)series->field_count++;
}

struct series_field *series_add_result(struct series *series, const char *name, const char *unit,
				       double value)
{
	const struct gpuring_field field = { .name = name,
					     .unit = unit,
					     .group = "system",
					     .kind = GPURING_KIND_CONSTANT,
					     .constant = value };
	int position = isnan(value) ? -ENODATA : series_add_field(series, &field, false);

	return position < 0 ? nullptr : &series->fields[position];
}

struct series_field *series_find(const struct series *series, const char *name)
{
	for (size_t i = 0; i < series->field_count; i++)
		if (strcmp(series->fields[i].name, name) == 0)
			return &series->fields[i];
	return nullptr;
}

static int find_input(void *context, const char *name)
{
	const struct series *series = context;

	if (strcmp(name, "DT") == 0)
		return 0;

	const struct series_field *field = series_find(series, name);
	return field ? (int)(field - series->fields) + 1 : -ENOENT;
}

void series_compile(struct series *series)
{
	for (size_t i = 0; i < series->field_count; i++) {
		struct series_field *field = &series->fields[i];

		if (field->formula_text && !field->formula)
			formula_compile(field->formula_text, field->unit, find_input, series,
					&field->formula);
	}
}

static void add_value(struct series_field *field, double value, double measured_ns)
{
	field->known_ns += measured_ns;
	if (field->kind == GPURING_KIND_TOTAL) {
		field->sum += value;
	} else if (field->kind == GPURING_KIND_STATE) {
		if (value >= 0 && value < (double)field->states->count)
			field->states->held_ns[(size_t)value] += measured_ns;
	} else {
		field->sum += value * measured_ns;
		field->lowest = MIN(field->lowest, value);
		field->highest = MAX(field->highest, value);
	}
}

static void add_cause(struct series *series, const char *cause)
{
	size_t used = strlen(series->causes);

	if (!strstr(series->causes, cause))
		snprintf(series->causes + used, sizeof(series->causes) - used, "%s%s",
			 used ? ", " : "", cause);
}

void series_add(struct series *series, const struct gpuring_sample *sample, const char *cause)
{
	uint64_t measured_ns = sample->dur_ns - sample->unmeasured_ns;

	if (!series->last_ns)
		series->first_ns = sample->ts_ns - sample->dur_ns;
	series->last_ns = sample->ts_ns;
	series->measured_ns += measured_ns;
	series->missed_ticks += sample->missed_ticks;
	if (sample->unmeasured_ns)
		add_cause(series, cause);
	if (sample->unmeasured_ns && strcmp(cause, gpuring_cause_name(GPURING_CAUSE_SUSPEND)) == 0)
		series->suspended_ns += sample->unmeasured_ns;
	if (sample->type != GPURING_SAMPLE_VALUES)
		return;
	series->samples++;
	for (size_t i = 0; i < series->field_count; i++)
		if (!isnan(sample->values[i]))
			add_value(&series->fields[i], sample->values[i], (double)measured_ns);
}

uint64_t series_get_unmeasured_ns(const struct series *series)
{
	return series->last_ns - series->first_ns - series->measured_ns;
}

double *series_get_values(const struct series *series)
{
	return series->inputs + 1;
}

void series_derive(const struct series *series, double duration_ns)
{
	double *values = series_get_values(series);

	series->inputs[0] = duration_ns / (double)NS_PER_S;
	for (size_t i = 0; i < series->field_count; i++)
		if (series->fields[i].kind == GPURING_KIND_CONSTANT)
			values[i] = series->fields[i].value;
	for (size_t i = 0; i < series->field_count; i++)
		if (series->fields[i].formula)
			values[i] = formula_evaluate(series->fields[i].formula, series->inputs);
}

static const char *longest_state(const struct series_states *states)
{
	size_t longest = 0;

	for (size_t i = 1; i < states->count; i++)
		if (states->held_ns[i] > states->held_ns[longest])
			longest = i;
	return states->held_ns[longest] > 0 ? states->names[longest] : nullptr;
}

/* A total that was known for only part of the run enters a formula at its rate over that part. */
static double whole_run_input(const struct series_field *field, double measured_ns)
{
	if (field->known_ns == 0 || field->kind == GPURING_KIND_STATE)
		return NAN;
	if (field->kind == GPURING_KIND_TOTAL)
		return field->sum * (measured_ns / field->known_ns);
	return field->sum / field->known_ns;
}

/* A metric is scant if its formula gives nothing without the scant inputs. */
static void mark_scant(struct series *series)
{
	double awake_ns = (double)(series->last_ns - series->first_ns - series->suspended_ns);
	double *values = series_get_values(series);

	for (size_t i = 0; i < series->field_count; i++)
		values[i] =
			2 * series->fields[i].known_ns < awake_ns
				? NAN
				: whole_run_input(&series->fields[i], (double)series->measured_ns);
	series_derive(series, (double)series->measured_ns);
	for (size_t i = 0; i < series->field_count; i++)
		series->fields[i].scant = isnan(values[i]);
}

void series_settle(struct series *series)
{
	if (!series->field_count)
		return;
	mark_scant(series);

	double *values = series_get_values(series);
	for (size_t i = 0; i < series->field_count; i++)
		values[i] = whole_run_input(&series->fields[i], (double)series->measured_ns);
	series_derive(series, (double)series->measured_ns);
	for (size_t i = 0; i < series->field_count; i++) {
		struct series_field *field = &series->fields[i];
		bool counted = field->kind == GPURING_KIND_TOTAL && field->known_ns > 0;

		field->value = counted ? field->sum : values[i];
		if (field->states)
			field->state = longest_state(field->states);
	}
}

void series_clear(struct series *series)
{
	for (size_t i = 0; i < series->field_count; i++) {
		free(series->fields[i].formula_text);
		free(series->fields[i].formula);
		free(series->fields[i].states);
	}
	free(series->fields);
	free(series->inputs);
	*series = (struct series){};
}
