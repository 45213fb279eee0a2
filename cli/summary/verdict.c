#include "cli/summary/verdict.h"

#include "cli/quantity.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* A feed that missed most of the run cannot speak for it. */
static const struct series_field *find_known(const struct summary_gpu *gpu, const char *name)
{
	const struct series *series;
	const struct series_field *field = summary_find_field(gpu, name, &series);

	if (!field || isnan(field->value) ||
	    series->measured_ns < (series->last_ns - series->first_ns) / 2)
		return NULL;
	return field;
}

static const struct series_field *find_subject(const struct summary_gpu *gpu, const char *name)
{
	if (strcmp(name, RULE_LOAD) != 0)
		return find_known(gpu, name);

	const struct series_field *load = find_known(gpu, "gpu_busy");
	return load ? load : find_known(gpu, "engine_busy");
}

static bool holds(const struct summary_gpu *gpu, const struct rule_condition *condition,
		  char *evidence, size_t evidence_bytes)
{
	const struct series_field *field = find_subject(gpu, condition->field);
	const struct series_field *other =
		condition->times_field ? find_known(gpu, condition->times_field) : NULL;
	char limit[96];

	if (!field || (condition->times_field && !other))
		return false;
	if (!other)
		snprintf(limit, sizeof(limit), "%g%%", condition->threshold);
	else if (condition->threshold == 1)
		snprintf(limit, sizeof(limit), "%s's %.24s", condition->times_field,
			 quantity_scaled(other->value, other->unit).text);
	else
		snprintf(limit, sizeof(limit), "%g%% of %s's %.24s", 100 * condition->threshold,
			 condition->times_field, quantity_scaled(other->value, other->unit).text);
	snprintf(evidence, evidence_bytes, "%.28s is %.16s (%s %s)", field->name,
		 quantity_scaled(field->value, field->unit).text,
		 condition->comparison == BELOW ? "below" : "at least", limit);

	bool below = field->value < condition->threshold * (other ? other->value : 1);
	return below == (condition->comparison == BELOW);
}

static bool applies(const struct summary_gpu *gpu, const struct rule *rule, struct finding *finding)
{
	*finding = (struct finding){ .verdict = rule->verdict };
	for (size_t i = 0; i < RULE_MAX_CONDITIONS && rule->conditions[i].field; i++)
		if (!holds(gpu, &rule->conditions[i], finding->evidence[finding->evidence_count++],
			   sizeof(finding->evidence[0])))
			return false;
	return true;
}

size_t verdict_judge(const struct summary_gpu *gpu, struct finding findings[STAGE_COUNT])
{
	size_t count = 0;

	for (enum rule_stage stage = 0; stage < (count ? STAGE_UNCLEAR : STAGE_COUNT); stage++)
		for (const struct rule *rule = verdict_rules; rule->verdict; rule++)
			if (rule->verdict->stage == stage && applies(gpu, rule, &findings[count])) {
				count++;
				break;
			}
	return count;
}
