#include "catalog/metrics.h"

#include "catalog/groups.h"

#include <string.h>

/* Offsets into one block of text need no relocation, unlike pointers. */
static const struct texts {
#define METRIC(name, id, unit, group, about) char name[sizeof(#name "\0" unit "\0" about)];
#include "catalog/metrics.def"
#undef METRIC
} texts = {
#define METRIC(name, id, unit, group, about) #name "\0" unit "\0" about,
#include "catalog/metrics.def"
#undef METRIC
};

static const struct row {
	uint16_t text_offset;
	uint16_t id;
	enum group group;
} rows[] = {
#define METRIC(name, id, unit, group, about) { offsetof(struct texts, name), id, GROUP_##group },
#include "catalog/metrics.def"
#undef METRIC
};

static struct catalog_metric describe(const struct metric_formula *formula, uint32_t gpu)
{
	const struct row *row = &rows[formula->metric];
	const char *name = (const char *)&texts + row->text_offset;
	const char *unit = name + strlen(name) + 1;

	return (struct catalog_metric){
		.name = name,
		.unit = unit,
		.group = group_name(row->group),
		.description = unit + strlen(unit) + 1,
		.formula = formula->text,
		.id = row->id,
		.unconfirmed = !(formula->confirmed & gpu),
	};
}

const struct metric_formula *metric_get(const struct metric_formula *formulas, size_t count,
					uint32_t gpu, size_t position,
					struct catalog_metric *metric)
{
	for (size_t i = 0; i < count; i++)
		if ((formulas[i].gpus & gpu) && position-- == 0) {
			*metric = describe(&formulas[i], gpu);
			return &formulas[i];
		}
	return nullptr;
}
