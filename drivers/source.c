#include "drivers/source.h"

#include "base/array.h"
#include "base/heap.h"
#include "catalog/formula.h"
#include "ring/description.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

int source_open(struct source *source)
{
	int error = source->ops->open(source);

	if (error)
		return error;
	for (size_t i = 0; i < GPURING_FEED_COUNT; i++) {
		struct source_feed *feed = &source->feeds[i];

		feed->values =
			calloc(feed->column_count + feed->spare_columns + 1, sizeof(uint64_t));
		source->out_of_memory |= !feed->values;
	}
	if (source->out_of_memory) {
		source_close(source);
		return -ENOMEM;
	}
	return 0;
}

void source_forget_fields(struct source *source)
{
	for (size_t i = 0; i < GPURING_FEED_COUNT; i++) {
		struct source_feed *feed = &source->feeds[i];

		for (size_t field = 0; feed->fields && field < feed->field_count; field++)
			free((char *)feed->fields[field].name);
		free(feed->fields);
		feed->fields = nullptr;
	}
	heap_trim();
}

void source_close(struct source *source)
{
	source->ops->close(source);
	source_forget_fields(source);
	for (size_t i = 0; i < GPURING_FEED_COUNT; i++) {
		free(source->feeds[i].values);
		source->feeds[i] = (struct source_feed){};
	}
}

static const char *or_empty(const char *text)
{
	return text ? text : "";
}

uint32_t source_add_field(struct source *source, enum gpuring_feed feed,
			  const struct gpuring_field *field)
{
	struct source_feed *to = &source->feeds[feed];
	struct gpuring_field *fields = array_grow(to->fields, to->field_count, sizeof(*fields));
	char *name = fields ? strdup(field->name) : nullptr;

	if (fields)
		to->fields = fields;
	if (!name) {
		source->out_of_memory = true;
		return 0;
	}

	struct gpuring_field *added = &fields[to->field_count++];
	*added = *field;
	added->name = name;
	added->unit = or_empty(field->unit);
	added->description = or_empty(field->description);
	added->group = field->group ? field->group : "system";
	added->formula = or_empty(field->formula);
	added->states = or_empty(field->states);
	if (!kind_has_column(field->kind))
		return 0;
	return to->column_count++;
}

void source_add_constant(struct source *source, enum gpuring_feed feed, const char *name,
			 uint32_t id, double value, const char *description)
{
	source_add_field(source, feed,
			 &(struct gpuring_field){ .name = name,
						  .unit = "count",
						  .description = description,
						  .constant = value,
						  .id = id,
						  .kind = GPURING_KIND_CONSTANT });
}

static int require_field(void *context, const char *name)
{
	const struct source_feed *feed = context;

	for (size_t i = 0; i < feed->field_count; i++)
		if (strcmp(feed->fields[i].name, name) == 0)
			return 0;
	return strcmp(name, "DT") == 0 ? 0 : -ENOENT;
}

void source_add_metric(struct source *source, enum gpuring_feed feed,
		       const struct catalog_metric *metric)
{
	struct formula *formula;

	if (formula_compile(metric->formula, metric->unit, require_field, &source->feeds[feed],
			    &formula))
		return;
	free(formula);
	source_add_field(source, feed,
			 &(struct gpuring_field){ .name = metric->name,
						  .unit = metric->unit,
						  .description = metric->description,
						  .group = metric->group,
						  .formula = metric->formula,
						  .id = metric->id,
						  .kind = GPURING_KIND_METRIC,
						  .by_default = true,
						  .unconfirmed = metric->unconfirmed });
}

enum gpuring_cause source_fail(struct source *source, enum gpuring_cause cause, const char *format,
			       ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(source->problem, sizeof(source->problem), format, arguments);
	va_end(arguments);
	return cause;
}
