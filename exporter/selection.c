#include "exporter/selection.h"

#include "base/array.h"
#include "base/text.h"
#include "catalog/catalog.h"
#include "catalog/formula.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATORS ", \t\r\n"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

const char *selection_feed_name(enum gpuring_feed feed)
{
	static const char *const names[GPURING_FEED_COUNT] = { "counters", "cores", "device",
							       "processes" };

	return names[feed];
}

bool selection_name_state(const struct gpuring_field *field, double value,
			  char name[SELECTION_STATE_BYTES])
{
	const char *rest = field->states;

	for (unsigned position = 0; *rest; position++) {
		rest = text_take_word(name, SELECTION_STATE_BYTES, rest, " ");
		if (position == value)
			return true;
	}
	return false;
}

static int add_pattern(struct selection *selection, struct selection_pattern pattern)
{
	struct selection_pattern *patterns =
		array_grow(selection->patterns, selection->pattern_count, sizeof(pattern));

	if (!patterns) {
		free(pattern.glob);
		return -ENOMEM;
	}
	patterns[selection->pattern_count++] = pattern;
	selection->patterns = patterns;
	return 0;
}

int selection_add_globs(struct selection *selection, const char *globs)
{
	while (*(globs += strspn(globs, SEPARATORS))) {
		size_t length = strcspn(globs, SEPARATORS);
		struct selection_pattern pattern = { .glob = strndup(globs, length) };

		if (!pattern.glob || add_pattern(selection, pattern))
			return -ENOMEM;
		globs += length;
	}
	return 0;
}

int selection_add_id(struct selection *selection, uint32_t id)
{
	return add_pattern(selection, (struct selection_pattern){ .id = id });
}

void selection_clear(struct selection *selection)
{
	for (size_t i = 0; i < selection->pattern_count; i++)
		free(selection->patterns[i].glob);
	free(selection->patterns);
	*selection = (struct selection){};
}

/* The cores feed is by far the largest, so its fields are not even looked at unless asked for. */
static bool reaches(const struct selection_pattern *pattern, enum gpuring_feed feed)
{
	if (feed != GPURING_FEED_CORES)
		return true;
	return pattern->glob ? strchr(pattern->glob, '.') != nullptr
			     : pattern->id >= FIRST_CORES_ID;
}

static bool any_reaches(const struct selection *selection, enum gpuring_feed feed)
{
	for (size_t i = 0; i < selection->pattern_count; i++)
		if (reaches(&selection->patterns[i], feed))
			return true;
	return false;
}

static bool matches(const struct selection *selection, const struct selection_pattern *pattern,
		    const struct gpuring_gpu *gpu, enum gpuring_feed feed,
		    const struct gpuring_field *field)
{
	if (!pattern->glob)
		return pattern->id == field->id;
	if (!reaches(pattern, feed))
		return false;
	if (strcmp(pattern->glob, SELECTION_DEFAULT) == 0)
		return field->by_default && !(selection->opt_in_feeds >> feed & 1) &&
		       !gpuring_gpu_get_feed(gpu, feed)->intrusive;
	if (!strpbrk(pattern->glob, "*?[\\"))
		return strcmp(pattern->glob, field->name) == 0;
	return fnmatch(pattern->glob, field->name, 0) == 0;
}

static bool is_listed(const struct selection *selection, const struct selection_pattern *pattern,
		      const struct gpuring_gpu *gpu)
{
	const struct gpuring_field *field;

	for (enum gpuring_feed feed = 0; feed < GPURING_FEED_COUNT; feed++) {
		if (!reaches(pattern, feed))
			continue;
		for (size_t i = 0; (field = gpuring_gpu_get_field(gpu, feed, i)); i++)
			if (matches(selection, pattern, gpu, feed, field))
				return true;
	}
	return false;
}

void selection_survey(struct selection *selection, const struct gpuring_gpu *gpu)
{
	for (size_t i = 0; i < selection->pattern_count; i++) {
		struct selection_pattern *pattern = &selection->patterns[i];

		pattern->listed |= pattern->glob && is_listed(selection, pattern, gpu);
	}
}

static int add_field(struct stream *stream, const char *name)
{
	int error = stream->reader
			    ? 0
			    : gpuring_reader_open(stream->gpu, stream->feed, &stream->reader);
	int position = error ? error : gpuring_reader_add(stream->reader, name);

	if (position < 0)
		return position;
	stream->field_count = MAX(stream->field_count, (size_t)position + 1);
	return 0;
}

static int add_listed(struct selection *selection, struct stream *stream)
{
	const struct gpuring_field *field;
	int error = 0;

	for (size_t i = 0; !error && (field = gpuring_gpu_get_field(stream->gpu, stream->feed, i));
	     i++) {
		bool wanted = false;

		for (size_t j = 0; j < selection->pattern_count; j++)
			if (matches(selection, &selection->patterns[j], stream->gpu, stream->feed,
				    field))
				wanted = selection->patterns[j].used = true;
		if (wanted)
			error = add_field(stream, field->name);
	}
	return error;
}

static int add_countables(struct selection *selection, struct stream *stream)
{
	int error = 0;

	for (size_t i = 0; !error && i < selection->pattern_count; i++) {
		struct selection_pattern *pattern = &selection->patterns[i];
		const char *name = pattern->glob;

		if (!name || pattern->listed || !strspn(name, CAPITALS) ||
		    name[strspn(name, CAPITALS "0123456789_.")])
			continue;
		error = add_field(stream, name);
		pattern->used |= !error;
		if (error == -ENOENT)
			error = 0;
	}
	return error;
}

/* Compiling a formula is what finds its names. DT is no field. */
static int add_input(void *context, const char *name)
{
	struct stream *stream = context;

	return gpuring_gpu_find_field(stream->gpu, stream->feed, name) ? add_field(stream, name)
								       : 0;
}

static int add_inputs(struct stream *stream)
{
	int error = 0;

	for (size_t i = 0; !error && i < stream->field_count; i++) {
		const struct gpuring_field *field = gpuring_reader_get_field(stream->reader, i);
		struct formula *formula = nullptr;

		if (field->kind == GPURING_KIND_METRIC)
			error = formula_compile(field->formula, field->unit, add_input, stream,
						&formula);
		free(formula);
	}
	return error;
}

static int list_fields(struct stream *stream)
{
	stream->fields = calloc(stream->field_count, sizeof(const struct gpuring_field *));
	if (!stream->fields)
		return -ENOMEM;
	for (size_t i = 0; i < stream->field_count; i++)
		stream->fields[i] = gpuring_reader_get_field(stream->reader, i);
	return 0;
}

int selection_open_stream(struct selection *selection, bool needs_inputs, struct stream *stream)
{
	*stream = (struct stream){ .position = stream->position,
				   .gpu = stream->gpu,
				   .feed = stream->feed };

	int error = any_reaches(selection, stream->feed) ? add_listed(selection, stream) : 0;
	if (!error && gpuring_gpu_get_feed(stream->gpu, stream->feed)->extensible)
		error = add_countables(selection, stream);
	stream->selected_count = stream->field_count;
	if (!error && needs_inputs)
		error = add_inputs(stream);
	if (!error && stream->field_count)
		error = list_fields(stream);
	if (error || !stream->field_count) {
		selection_close_stream(stream);
		return error;
	}
	return (int)stream->selected_count;
}

void selection_close_stream(struct stream *stream)
{
	gpuring_reader_close(stream->reader);
	free(stream->fields);
	stream->reader = nullptr;
	stream->fields = nullptr;
}
