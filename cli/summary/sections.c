#include "cli/summary/sections.h"

#include "base/array.h"

#include <string.h>

const char *const section_titles[SECTION_COUNT] = {
	"Load, clock and heat",
	"Hardware counters",
	"Geometry",
	"Fragments",
	"Shader cores",
	"Memory",
	"Totals",
};

static const struct {
	const char *group;
	enum section section;
} group_sections[] = {
	{ "vertices", SECTION_GEOMETRY },   { "primitives", SECTION_GEOMETRY },
	{ "fragments", SECTION_FRAGMENTS }, { "compute", SECTION_SHADERS },
	{ "memory", SECTION_MEMORY },
};

enum section section_of(const struct series_field *field, enum gpuring_feed feed)
{
	if (field->kind == GPURING_KIND_TOTAL)
		return SECTION_TOTALS;
	if (feed == GPURING_FEED_DEVICE || !strcmp(field->name, "gpu_busy") ||
	    !strcmp(field->name, "saturated"))
		return SECTION_DEVICE;
	for (size_t i = 0; i < ARRAY_SIZE(group_sections); i++)
		if (!strcmp(field->group, group_sections[i].group))
			return group_sections[i].section;
	return SECTION_SYSTEM;
}
