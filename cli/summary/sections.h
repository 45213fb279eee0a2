/* The headings under which a summary and a comparison show a GPU's values. */
#pragma once

#include "cli/summary/series.h"

enum section {
	SECTION_DEVICE,
	SECTION_SYSTEM,
	SECTION_GEOMETRY,
	SECTION_FRAGMENTS,
	SECTION_SHADERS,
	SECTION_MEMORY,
	SECTION_TOTALS,
	SECTION_COUNT,
};

extern const char *const section_titles[SECTION_COUNT];

enum section section_of(const struct series_field *field, enum gpuring_feed feed);
