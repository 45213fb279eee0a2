/* The line that declares a GPU and its fields. */
#include "cli/recording/decoder.h"

#include "exporter/json/names.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>

static bool set_kind(struct gpuring_field *field, const char *name)
{
	if (!*name) {
		field->kind = isupper((unsigned char)*field->name) ? GPURING_KIND_TOTAL
								   : GPURING_KIND_METRIC;
		return true;
	}
	for (field->kind = 0; field->kind <= GPURING_KIND_CONSTANT; field->kind++)
		if (strcmp(name, json_kind_name(field->kind)) == 0)
			return true;
	return false;
}

int decoder_add_field(struct decoder *decoder, struct series *series, struct gpuring_field *field,
		      const char *kind, bool hidden)
{
	int position = -1;

	if (!set_kind(field, kind))
		decoder_fail(decoder, "the kind \"%s\" of %s is unknown", kind, field->name);
	else if ((position = series_add_field(series, field,
					      hidden || field->kind == GPURING_KIND_CONSTANT)) < 0)
		decoder_fail(decoder, "cannot keep %s: %s", field->name,
			     position == -E2BIG ? "a feed has at most 8192 fields"
						: strerror(-position));
	return position;
}

static void declare_field(struct decoder *decoder, struct summary_gpu *gpu, json_object *object)
{
	struct member room[LINE_MAX_MEMBERS];
	struct members members = line_list_members(object, room, LINE_MAX_MEMBERS);
	const struct member *value = members_find(&members, "value");
	struct series *series = &gpu->feeds[decoder_get_feed(decoder, &members)];
	struct gpuring_field field = {
		.name = decoder_get_text(decoder, &members, "name"),
		.unit = decoder_get_text(decoder, &members, "unit"),
		.group = decoder_get_text(decoder, &members, "group"),
		.formula = decoder_get_text(decoder, &members, "formula"),
		.constant = value && member_is_number(value) ? value->number : NAN,
	};

	if (!*field.name)
		decoder_fail(decoder, "an entry of \"counters\" has no name");
	else if (value && !member_is_number(value) && value->type != MEMBER_NULL)
		decoder_fail(decoder, "the value of %s must be a number", field.name);
	else if (series_find(series, field.name))
		decoder_fail(decoder, "%s is declared twice", field.name);
	else
		decoder_add_field(decoder, series, &field,
				  decoder_get_text(decoder, &members, "kind"),
				  decoder_get_bool(decoder, &members, "input"));
}

static uint64_t get_processes_baseline_ns(json_object *line)
{
	json_object *baseline = nullptr;

	json_pointer_get(line, "/feeds/processes/baseline_ns", &baseline);
	return json_object_get_uint64(baseline);
}

bool decode_gpu(struct decoder *decoder)
{
	const struct members *members = &decoder->line->members;
	json_object *fields = json_object_object_get(decoder->line->tree, "counters");
	const struct gpuring_gpu identity = {
		.index = (uint32_t)decoder_get_whole(decoder, "gpu", UINT32_MAX, true),
		.driver = decoder_get_text(decoder, members, "driver"),
		.model = decoder_get_text(decoder, members, "model"),
		.device = decoder_get_text(decoder, members, "device"),
		.simulated = decoder_get_bool(decoder, members, "simulated"),
	};

	if (summary_find_gpu(decoder->summary, identity.index))
		return decoder_fail(decoder, "GPU %u is declared twice", identity.index);
	if (!json_object_is_type(fields, json_type_array))
		return decoder_fail(decoder, "\"counters\" must be an array");

	struct summary_gpu *gpu = summary_add_gpu(decoder->summary, &identity);
	if (!gpu)
		return decoder_fail(decoder, "a recording has at most %d GPUs", GPU_MAX);
	gpu->processes_baseline_ns = get_processes_baseline_ns(decoder->line->tree);
	for (size_t i = 0; !decoder->failed && i < json_object_array_length(fields); i++)
		declare_field(decoder, gpu, json_object_array_get_idx(fields, i));
	for (enum gpuring_feed feed = 0; feed < GPURING_FEED_COUNT; feed++)
		summary_begin_feed(decoder->summary, gpu, feed);
	return !decoder->failed;
}
