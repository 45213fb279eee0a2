/* One --fail-if: NAME>LIMIT or NAME<LIMIT, where a limit with a sign is a change. */
#pragma once

#include "cli/document.h"
#include "cli/summary/summary.h"

struct gate {
	const char *text;
	char name[SERIES_NAME_BYTES];
	bool above;
	bool or_equal;
	bool is_change;
	double limit;
	char symbol[16]; /* after the limit: "%", "ms", "k" or "" */
};

/* False for wrong usage, which is logged. */
bool gate_parse(struct gate *gate, const char *text);

/*
 * Judges `after`, against `before` if the limit is a change, on every GPU that has the name. Prints
 * the outcome, or with `document->out` writes it. Returns an exit status: a value that is unknown
 * for most of the run fails, since a check that did not run must not pass.
 */
int gate_check(const struct gate *gate, const struct summary *before, const struct summary *after,
	       struct document *document);
