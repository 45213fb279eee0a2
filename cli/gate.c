#include "cli/gate.h"

#include "base/array.h"
#include "base/log.h"
#include "base/text.h"
#include "base/usage.h"
#include "cli/quantity.h"
#include "cli/style.h"
#include "config/nearest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* `unit` is NULL where any will do. */
static const struct suffix {
	const char *text;
	const char *unit;
	double factor;
} suffixes[] = {
	{ "", NULL, 1 },
	{ "k", NULL, 1e3 },
	{ "M", NULL, 1e6 },
	{ "G", NULL, 1e9 },
	{ "%", "percent", 1 },
	{ "ns", "ns", 1 },
	{ "us", "ns", 1e3 },
	{ "ms", "ns", 1e6 },
	{ "s", "ns", 1e9 },
	{ "MHz", "Hz", 1e6 },
	{ "GHz", "Hz", 1e9 },
	{ "KiB", "bytes", 1 << 10 },
	{ "MiB", "bytes", 1 << 20 },
	{ "GiB", "bytes", 1 << 30 },
	{ "MB/s", "bytes/s", 1e6 },
	{ "GB/s", "bytes/s", 1e9 },
	{ "C", "celsius", 1 },
};

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, " ");
}

static const struct suffix *find_suffix(const char *text)
{
	size_t length = strcspn(text, " ");

	for (size_t i = 0; !*skip_blanks(text + length) && i < ARRAY_SIZE(suffixes); i++)
		if (strlen(suffixes[i].text) == length && !strncmp(text, suffixes[i].text, length))
			return &suffixes[i];
	return NULL;
}

bool gate_parse(struct gate *gate, const char *text)
{
	const char *at = skip_blanks(text);
	size_t length = strcspn(at, " <>");
	char *end = NULL;

	*gate = (struct gate){ .text = text };
	text_copy(gate->name, MIN(length + 1, sizeof(gate->name)), at);
	at = skip_blanks(at + length);
	if (length && (*at == '>' || *at == '<')) {
		gate->above = *at++ == '>';
		gate->or_equal = *at == '=';
		at = skip_blanks(at + gate->or_equal);
		gate->is_change = *at == '+' || *at == '-';
		gate->limit = strtod(at, &end);
	}
	if (end && end > at && isfinite(gate->limit) &&
	    (gate->suffix = find_suffix(skip_blanks(end))))
		return true;
	log_error("--fail-if: cannot read '%s'; write it as 'gpu_busy>+5%%', 'fps<-3%%' or "
		  "'frame_p99>20ms', in quotes",
		  text);
	return false;
}

static bool is_relative(const struct gate *gate)
{
	return gate->is_change && *gate->suffix->text == '%';
}

static bool is_tripped(const struct gate *gate, double before, double after)
{
	double limit = gate->limit * gate->suffix->factor;

	if (gate->is_change)
		limit = before + (is_relative(gate) ? fabs(before) * limit / 100 : limit);
	if (after == limit)
		return gate->or_equal;
	return gate->above == (after > limit);
}

static void print_outcome(const struct gate *gate, const char *place, const char *unit,
			  double before, double after, bool failed)
{
	style_print(stdout, failed ? STYLE_BAD : STYLE_GOOD, "%s", failed ? "FAILED" : "passed");
	style_print(stdout, STYLE_PLAIN, " --fail-if '%s': %s%s ", gate->text, gate->name, place);
	if (isnan(after) || (gate->is_change && isnan(before)))
		printf("is unknown in the %s recording\n", isnan(after) ? "last" : "first");
	else if (gate->is_change)
		style_print(stdout, STYLE_PLAIN, "went from %s to %s (%s)\n",
			    quantity_scaled(before, unit).text, quantity_scaled(after, unit).text,
			    quantity_change(before, after).text);
	else
		style_print(stdout, STYLE_PLAIN, "is %s\n", quantity_scaled(after, unit).text);
}

/* Either field may be NULL. Returns an exit status, or -1 if both are. */
static int check_field(const struct gate *gate, const struct series_field *old,
		       const struct series_field *new, const char *place, struct document *document)
{
	if (!old && !new)
		return -1;

	const char *unit = (new ? new : old)->unit;
	double before = old ? old->value : NAN;
	double after = new ? new->value : NAN;

	if (gate->suffix->unit && !is_relative(gate) && *unit &&
	    strcmp(gate->suffix->unit, unit) != 0) {
		log_error(
			"--fail-if: %s is in %s, not in %s; for a relative change, give a sign, as "
			"in +5%%",
			gate->name, unit, gate->suffix->text);
		return EXIT_USAGE;
	}

	bool failed = isnan(after) || (gate->is_change && isnan(before)) ||
		      is_tripped(gate, before, after);
	if (document->out) {
		document_open(document, NULL, '{');
		document_text(document, "fail_if", gate->text);
		document_number(document, "before", before);
		document_number(document, "after", after);
		document_bool(document, "failed", failed);
		document_close(document, '}');
	} else {
		print_outcome(gate, place, unit, before, after, failed);
	}
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static void consider_series(struct nearest *nearest, const struct series *series)
{
	for (size_t i = 0; i < series->field_count; i++)
		nearest_consider(nearest, series->fields[i].name);
}

static int refuse_name(const struct gate *gate, const struct summary *summary)
{
	struct nearest nearest = { .typed = gate->name };

	consider_series(&nearest, &summary->results);
	for (size_t i = 0; i < summary->gpu_count; i++)
		for (size_t feed = 0; feed < GPURING_FEED_PROCESSES; feed++)
			consider_series(&nearest, &summary->gpus[i].feeds[feed]);
	if (nearest.name)
		log_error("--fail-if: no recording has '%s'; did you mean %s?", gate->name,
			  nearest.name);
	else
		log_error("--fail-if: no recording has '%s'; --json shows every name", gate->name);
	return EXIT_USAGE;
}

static const struct series_field *find_on_gpu(const struct summary *summary, size_t position,
					      const char *name)
{
	return summary && position < summary->gpu_count
		       ? summary_find_field(&summary->gpus[position], name, NULL)
		       : NULL;
}

int gate_check(const struct gate *gate, const struct summary *before, const struct summary *after,
	       struct document *document)
{
	int status = check_field(gate, before ? series_find(&before->results, gate->name) : NULL,
				 series_find(&after->results, gate->name), "", document);

	for (size_t i = 0; i < GPU_MAX; i++) {
		char place[32] = "";

		if (after->gpu_count > 1)
			snprintf(place, sizeof(place), " of GPU %u", after->gpus[i].identity.index);

		int gpu_status = check_field(gate, find_on_gpu(before, i, gate->name),
					     find_on_gpu(after, i, gate->name), place, document);
		status = MAX(status, gpu_status);
	}
	return status < 0 ? refuse_name(gate, after) : status;
}
