/* What limits a GPU, by the rules in rules.c. */
#pragma once

#include "cli/summary/summary.h"

#define RULE_MAX_CONDITIONS 4
/* Each stands for the first of its names that is known. */
#define RULE_LOAD "gpu_busy engine_busy"
#define RULE_MOST_LOAD "gpu_busy engine_busy_sum engine_busy" /* if the engines take turns */

/* Each stage gives the first of its rules that holds. The last counts only if no other gave one. */
enum rule_stage {
	STAGE_LOAD,
	STAGE_CLOCK,
	STAGE_LIMIT,
	STAGE_UNCLEAR,
	STAGE_COUNT,
};

struct verdict {
	const char *name;
	enum rule_stage stage;
	const char *headline;
	const char *advice;
};

/* A comparison fails if a value is unknown, so each GPU meets only the rules written for it. */
struct rule_condition {
	const char *field;
	enum {
		AT_LEAST,
		BELOW,
		UNKNOWN,
	} comparison;
	double threshold;
	const char *times_field; /* if not NULL, the threshold is a multiple of this field */
};

struct rule {
	const struct verdict *verdict;
	struct rule_condition conditions[RULE_MAX_CONDITIONS];
};

/* Ends with a rule that has no verdict. */
extern const struct rule verdict_rules[];

struct finding {
	const struct verdict *verdict;
	size_t evidence_count;
	char evidence[RULE_MAX_CONDITIONS][160];
};

/* Returns the number of findings: at least one. */
size_t verdict_judge(const struct summary_gpu *gpu, struct finding findings[STAGE_COUNT]);
