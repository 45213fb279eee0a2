/*
 * A generation's .def file lists each group's symbols in selector order, without their "PERF_",
 * each followed by a space, and with "-" for a selector that counts nothing. Equal lists are
 * shared. A group's row is a struct adreno_group.
 */
#include "base/array.h"
#include "catalog/adreno.h"

#include <stdio.h>
#include <string.h>

/* 70 kB in a section of their own, after the other constants, which other GPUs never page in. */
#define SYMBOLS(name) [[gnu::section(".adreno_symbols")]] static const char(name)[]

#include "catalog/adreno/a5xx.def"
#include "catalog/adreno/a6xx.def"
#include "catalog/adreno/a7xx.def"
#include "catalog/adreno/a8xx.def"

#define SYMBOL_PREFIX "PERF_"
#define BINNING_PREFIX "BV_"

static const struct {
	const struct adreno_group *groups;
	size_t count;
} generations[] = {
	[ADRENO_A5XX] = { a5xx_groups, ARRAY_SIZE(a5xx_groups) },
	[ADRENO_A6XX] = { a6xx_groups, ARRAY_SIZE(a6xx_groups) },
	[ADRENO_A7XX] = { a7xx_groups, ARRAY_SIZE(a7xx_groups) },
	[ADRENO_A8XX] = { a8xx_groups, ARRAY_SIZE(a8xx_groups) },
};

const struct adreno_group *adreno_get_group(enum adreno_generation generation, size_t position)
{
	return position < generations[generation].count ? &generations[generation].groups[position]
							: nullptr;
}

static const char *next_symbol(const char *symbol)
{
	return strchr(symbol, ' ') + 1;
}

static bool is_binning(const struct adreno_group *group)
{
	return strncmp(group->name, BINNING_PREFIX, strlen(BINNING_PREFIX)) == 0;
}

bool adreno_get_countable(enum adreno_generation generation, uint32_t group, uint32_t selector,
			  struct adreno_countable *countable)
{
	const struct adreno_group *row = adreno_get_group(generation, group);
	const char *symbol = row ? row->symbols : "";

	for (uint32_t i = 0; i < selector && *symbol; i++)
		symbol = next_symbol(symbol);
	if (!*symbol || *symbol == '-')
		return false;
	*countable = (struct adreno_countable){ .group = group, .selector = selector };
	snprintf(countable->name, sizeof(countable->name), "%s%s" SYMBOL_PREFIX "%.*s",
		 is_binning(row) ? row->name : "", is_binning(row) ? "." : "",
		 (int)strcspn(symbol, " "), symbol);
	return true;
}

/* What follows "PERF_" in `name`, if the name can belong to the group; else NULL. */
static const char *bare_symbol(const struct adreno_group *group, const char *name)
{
	size_t length = strlen(group->name);

	if (strncmp(name, group->name, length) == 0 && name[length] == '.')
		name += length + 1;
	else if (is_binning(group))
		return nullptr;
	length = strlen(SYMBOL_PREFIX);
	return strncmp(name, SYMBOL_PREFIX, length) == 0 ? name + length : nullptr;
}

bool adreno_find_countable(enum adreno_generation generation, const char *name,
			   struct adreno_countable *countable)
{
	const struct adreno_group *row;

	for (uint32_t group = 0; (row = adreno_get_group(generation, group)); group++) {
		const char *wanted = bare_symbol(row, name);
		size_t length = wanted ? strlen(wanted) : 0;
		uint32_t selector = 0;

		for (const char *at = row->symbols; length && *at; at = next_symbol(at), selector++)
			if (strcspn(at, " ") == length && memcmp(at, wanted, length) == 0)
				return adreno_get_countable(generation, group, selector, countable);
	}
	return false;
}
