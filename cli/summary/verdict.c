#include "cli/summary/verdict.h"

#include "base/text.h"
#include "cli/quantity.h"

#include <stdio.h>
#include <string.h>

static const struct series_field *find_subject(const struct summary_gpu *gpu, const char *names)
{
	const struct series_field *field = nullptr;

	while (!field && *names) {
		char name[SERIES_NAME_BYTES];

		names = text_take_word(name, sizeof(name), names, " ");
		field = summary_find_known(gpu, name);
	}
	return field;
}

static bool holds(const struct summary_gpu *gpu, const struct rule_condition *condition,
		  struct finding *finding)
{
	const struct series_field *field = find_subject(gpu, condition->field);
	const struct series_field *other =
		condition->times_field ? summary_find_known(gpu, condition->times_field) : nullptr;
	char limit[96];

	if (condition->comparison == UNKNOWN)
		return !field;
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
	snprintf(finding->evidence[finding->evidence_count++], sizeof(finding->evidence[0]),
		 "%.28s is %.16s (%s %s)", field->name,
		 quantity_scaled(field->value, field->unit).text,
		 condition->comparison == BELOW ? "below" : "at least", limit);

	bool below = field->value < condition->threshold * (other ? other->value : 1);
	return below == (condition->comparison == BELOW);
}

static bool applies(const struct summary_gpu *gpu, const struct rule *rule, struct finding *finding)
{
	*finding = (struct finding){ .verdict = rule->verdict };
	for (size_t i = 0; i < RULE_MAX_CONDITIONS && rule->conditions[i].field; i++)
		if (!holds(gpu, &rule->conditions[i], finding))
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
