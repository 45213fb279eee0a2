/*
 * From a workload to how much each counter counts in a cycle. The rules are formulas over the
 * workload, the GPU's constants and earlier rules, so that counters agree with each other.
 */
#pragma once

#include "sim/workloads.h"

#define RATES_MAX 192

/* Besides earlier names: `vertex` and `fragment` (1 in that stage, else 0), and the workload's. */
struct rate_rule {
	const char *name;
	const char *formula;
};

struct rates {
	size_t count;
	const char *names[RATES_MAX];
	double values[JOB_STAGES][RATES_MAX];
};

void rates_init(struct rates *rates, const struct workload *workload);
void rates_define(struct rates *rates, const char *name, double value);
int rates_derive(struct rates *rates, const struct rate_rule *rules, size_t count);

/* For a name with no rule, a small rate that differs with `seed`. */
double rates_get(const struct rates *rates, const char *name, enum stage stage, uint32_t seed);

/* For the benchmarks: 0 for every fourth `position`, else a power of two from 2^4 to 2^18. */
uint32_t rates_noise_floor(uint32_t position);

/* The table that names a Mali's counters; for an unknown product, a common one's. */
const struct mali_model *mali_symbols_of(const struct sim_hardware *hardware);

int mali_set_rates(struct sim_gpu *gpu, const struct workload *workload);
int adreno_set_rates(struct sim_gpu *gpu, const struct workload *workload);
