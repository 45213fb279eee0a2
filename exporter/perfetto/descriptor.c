#include "exporter/perfetto/descriptor.h"

#include "base/array.h"
#include "exporter/perfetto/trace.pb.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#define DESCRIPTION_BYTES 768

/* In the order of Perfetto's group numbers, which start at 1. */
static const char *const group_names[] = { "System",	 "Vertices", "Fragments",
					   "Primitives", "Memory",   "Compute" };

static const struct {
	const char *singular;
	const char *plural;
	GpuCounterSpec_Unit unit;
} units[] = {
	{ "byte", "bytes", GpuCounterSpec_Unit_BYTE },
	{ "Hz", "", GpuCounterSpec_Unit_HERTZ },
	{ "ns", "", GpuCounterSpec_Unit_NANOSECOND },
	{ "s", "", GpuCounterSpec_Unit_SECOND },
	{ "vertex", "vertices", GpuCounterSpec_Unit_VERTEX },
	{ "pixel", "pixels", GpuCounterSpec_Unit_PIXEL },
	{ "triangle", "triangles", GpuCounterSpec_Unit_TRIANGLE },
	{ "celsius", "", GpuCounterSpec_Unit_CELSIUS },
	{ "percent", "", GpuCounterSpec_Unit_PERCENT },
	{ "primitive", "primitives", GpuCounterSpec_Unit_PRIMITIVE },
	{ "fragment", "fragments", GpuCounterSpec_Unit_FRAGMENT },
	{ "instruction", "instructions", GpuCounterSpec_Unit_INSTRUCTION },
};

static bool is_word(const char *text, size_t length, const char *word)
{
	return length && strncmp(text, word, length) == 0 && !word[length];
}

/* The unit of the text up to a slash. Perfetto has none for cycles and most other counts. */
static GpuCounterSpec_Unit find_unit(const char *text)
{
	size_t length = strcspn(text, "/");

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (is_word(text, length, units[i].singular) ||
		    is_word(text, length, units[i].plural))
			return units[i].unit;
	return GpuCounterSpec_Unit_NONE;
}

static void set_units(GpuCounterSpec *spec, const char *unit)
{
	const char *slash = strchr(unit, '/');

	spec->has_numerator_units = true;
	spec->numerator_units = find_unit(unit);
	if (!slash)
		return;
	spec->denominator_units = find_unit(slash + 1);
	spec->has_denominator_units = spec->denominator_units != GpuCounterSpec_Unit_NONE;
	/* "Fragment" alone would misname fragments for each of something that has no unit. */
	if (!spec->has_denominator_units)
		spec->numerator_units = GpuCounterSpec_Unit_NONE;
}

static uint32_t find_group(const char *name)
{
	for (uint32_t i = 0; i < ARRAY_SIZE(group_names); i++)
		if (strcasecmp(name, group_names[i]) == 0)
			return i + 1;
	return 0;
}

/*
 * For Android traces the viewer divides every counter by time, unless its description has
 * "Current " or " over " in it. So these words are what keeps a clock or a ratio as it is.
 */
static void describe(char *text, size_t text_bytes, const struct gpuring_field *field)
{
	static const char *const meanings[] = {
		[GPURING_KIND_TOTAL] = "Increase in the interval: ",
		[GPURING_KIND_LEVEL] = "Current reading: ",
		[GPURING_KIND_STATE] = "Current state, counting from 0: ",
		[GPURING_KIND_METRIC] = "Taken over the interval: ",
	};
	size_t length = strlen(field->description);
	const char *separator = !length ? "" : field->description[length - 1] == '.' ? " " : ". ";

	snprintf(text, text_bytes, "%s%s%s%s.%s", field->description, separator,
		 meanings[field->kind],
		 field->kind == GPURING_KIND_STATE ? field->states : field->unit,
		 field->unconfirmed ? " No vendor source confirms this." : "");
}

void descriptor_add_counter(struct buffer *descriptor, const struct gpuring_gpu *gpu,
			    const struct gpuring_field *field, enum descriptor_style style)
{
	char description[DESCRIPTION_BYTES];
	GpuCounterSpec spec = {
		.counter_id = descriptor_counter_id(gpu, field),
		.name = (char *)field->name,
		.has_select_by_default = style == DESCRIPTOR_OFFERED && field->by_default,
		.select_by_default = true,
		.has_groups = true,
		.groups = find_group(field->group),
	};

	if (!descriptor_has_track(field))
		return;
	set_units(&spec, field->unit);
	if (style != DESCRIPTOR_BRIEF || field->kind != GPURING_KIND_TOTAL) {
		describe(description, sizeof(description), field);
		spec.description = description;
	}
	buffer_append_message(descriptor, GpuCounterDescriptor_fields,
			      &(GpuCounterDescriptor){ .specs = &spec, .specs_count = 1 });
}

void descriptor_add_groups(struct buffer *descriptor)
{
	GpuCounterGroup groups[ARRAY_SIZE(group_names)];

	for (uint32_t i = 0; i < ARRAY_SIZE(groups); i++)
		groups[i] = (GpuCounterGroup){ .group_id = i + 1, .name = (char *)group_names[i] };
	buffer_append_message(
		descriptor, GpuCounterDescriptor_fields,
		&(GpuCounterDescriptor){ .counter_groups = groups,
					 .counter_groups_count = ARRAY_SIZE(groups) });
}
