#include "sim/rates.h"

#include "catalog/formula.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define NOISE_LOWEST_BIT 4
#define NOISE_BITS 15
#define FILLER_RATE 0.02

static void add(struct rates *rates, const char *name, double geometry, double fragment)
{
	assert(rates->count < RATES_MAX);
	rates->names[rates->count] = name;
	rates->values[STAGE_GEOMETRY][rates->count] = geometry;
	rates->values[STAGE_FRAGMENT][rates->count++] = fragment;
}

void rates_define(struct rates *rates, const char *name, double value)
{
	add(rates, name, value, value);
}

void rates_init(struct rates *rates, const struct workload *workload)
{
	/* Vertex shaders are alike in every workload. */
	static const double vertex_arithmetic = 0.42;
	static const double vertex_memory_share = 0.6;
	static const double cheapest_cycles = 1.5;
	static const double costliest_cycles = 9;
	double peak = MAX(workload->memory, MAX(workload->arithmetic, workload->texturing));

	rates->count = 0;
	add(rates, "vertex", 1, 0);
	add(rates, "fragment", 0, 1);
	add(rates, "arithmetic", vertex_arithmetic, workload->arithmetic);
	add(rates, "texturing", 0, workload->texturing);
	add(rates, "memory", workload->memory * vertex_memory_share, workload->memory);
	/* The busier the busiest unit, the more cycles a fragment takes. */
	rates_define(rates, "cost", cheapest_cycles + costliest_cycles * peak * peak);
	rates_define(rates, "overdraw", workload->overdraw);
	rates_define(rates, "geometry", workload->geometry);
}

static int find(void *context, const char *name)
{
	const struct rates *rates = context;

	for (size_t i = 0; i < rates->count; i++)
		if (strcmp(rates->names[i], name) == 0)
			return (int)i;
	return -ENOENT;
}

int rates_derive(struct rates *rates, const struct rate_rule *rules, size_t count)
{
	for (const struct rate_rule *rule = rules; rule < rules + count; rule++) {
		struct formula *formula;
		int error = formula_compile(rule->formula, "count", find, rates, &formula);

		if (error)
			return error;
		add(rates, rule->name, formula_evaluate(formula, rates->values[STAGE_GEOMETRY]),
		    formula_evaluate(formula, rates->values[STAGE_FRAGMENT]));
		free(formula);
	}
	return 0;
}

double rates_get(const struct rates *rates, const char *name, enum stage stage, uint32_t seed)
{
	int position = find((void *)rates, name);

	if (position >= 0)
		return rates->values[stage][position];
	return FILLER_RATE * scramble_share(seed * JOB_STAGES + stage);
}

uint32_t rates_noise_floor(uint32_t position)
{
	return position % 4 == 3 ? 0 : 1U << (NOISE_LOWEST_BIT + scramble(position) % NOISE_BITS);
}
