/* Holds the fast reader of recordings against json-c, for the unit test and the fuzzer. */
#pragma once

#include "cli/recording/line.h"

#include <stdlib.h>
#include <string.h>

enum scan_outcome {
	SCAN_DECLINED,
	SCAN_AGREED,
	SCAN_DISAGREED,
};

static inline bool same_member(const struct member *ours, const struct member *theirs)
{
	if (!ours || !theirs || ours->type != theirs->type)
		return false;
	if (ours->type == MEMBER_TEXT)
		return strcmp(ours->text, theirs->text) == 0;
	if ((ours->type == MEMBER_WHOLE || ours->type == MEMBER_BOOL) &&
	    ours->whole != theirs->whole)
		return false;
	return !member_is_number(ours) || ours->number == theirs->number;
}

static inline bool has_all_of(const struct members *whole, const struct members *part)
{
	for (size_t i = 0; i < part->count; i++)
		if (!same_member(members_find(whole, part->items[i].key),
				 members_find(part, part->items[i].key)))
			return false;
	return true;
}

/* `text` ends at its first NUL. */
static inline enum scan_outcome scan_check(struct line *ours, struct line *theirs, const char *text)
{
	char *copy = strdup(text);
	const char *problem;
	bool scanned = line_scan(ours, copy, strlen(text));
	bool agreed = scanned ? line_parse(theirs, text, strlen(text), &problem) == LINE_WHOLE &&
					has_all_of(&ours->members, &theirs->members) &&
					has_all_of(&theirs->members, &ours->members) &&
					has_all_of(&ours->values, &theirs->values) &&
					has_all_of(&theirs->values, &ours->values)
			      : strcmp(copy, text) == 0;

	free(copy);
	return !agreed ? SCAN_DISAGREED : scanned ? SCAN_AGREED : SCAN_DECLINED;
}
