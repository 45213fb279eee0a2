/* What holds for the fields of every GPU. */
#pragma once

#include "base/array.h"
#include "catalog/catalog.h"
#include "catalog/formula.h"
#include "tests/unit.h"

#include <errno.h>
#include <string.h>

#define ID_LIMIT 2000

static inline void claim_id(bool taken[ID_LIMIT], uint32_t id)
{
	assert_in_range(id, 0, ID_LIMIT - 1);
	assert_false(taken[id]);
	taken[id] = true;
}

/* With one of these in its description, Android's Perfetto UI takes a value for a rate or level. */
static inline bool has_rate_marker(const char *description)
{
	static const char *const markers[] = { "Current ", " per ", " over ", "Percentage",
					       "during a given sample period" };

	for (size_t i = 0; i < ARRAY_SIZE(markers); i++)
		if (strstr(description, markers[i]))
			return true;
	return false;
}

static inline void check_counter(const struct catalog_counter *about)
{
	assert_true(*about->unit && *about->group && *about->description);
	if (has_rate_marker(about->description))
		fail_msg("%s would not be shown as a count", about->symbol);
}

/* `names` ends with NULL. */
static inline int resolve_among(const char *const *names, const char *name)
{
	while (*names && strcmp(*names, name) != 0)
		names++;
	return *names ? 0 : -ENOENT;
}

static inline void check_metric(const struct catalog_metric *metric, formula_resolver *resolve,
				void *context)
{
	struct formula *formula = nullptr;

	if (formula_compile(metric->formula, metric->unit, resolve, context, &formula))
		fail_msg("%s: cannot compile %s", metric->name, metric->formula);
	free(formula);
	if (strcmp(metric->unit, "percent") != 0 && !strchr(metric->unit, '/') &&
	    !has_rate_marker(metric->description))
		fail_msg("%s would be shown as a count", metric->name);
}

/* Android's compatibility suite wants each of these among a GPU's counters. */
static const char *const required_groups[] = { "vertices", "fragments", "primitives", "memory",
					       "compute" };
#define ALL_REQUIRED_GROUPS ((1U << ARRAY_SIZE(required_groups)) - 1)

static inline unsigned group_bit(const char *group)
{
	for (size_t i = 0; i < ARRAY_SIZE(required_groups); i++)
		if (strcmp(group, required_groups[i]) == 0)
			return 1U << i;
	return 0;
}
