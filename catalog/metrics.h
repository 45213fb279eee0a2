/* A metric has one meaning, in metrics.def, and a formula for each set of GPUs that has it. */
#pragma once

#include "catalog/catalog.h"

enum metric {
#define METRIC(name, ...) METRIC_##name,
#include "catalog/metrics.def"
#undef METRIC
};

struct metric_formula {
	enum metric metric;
	uint32_t gpus;
	uint32_t confirmed; /* the GPUs on which a source gives this arithmetic */
	const char *text;
};

/* The formula at `position` among those for the GPU with the bit `gpu`, or NULL past the last. */
const struct metric_formula *metric_get(const struct metric_formula *formulas, size_t count,
					uint32_t gpu, size_t position,
					struct catalog_metric *metric);
