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

/* Below this, a bare number of nanoseconds, hertz or bytes was surely meant in a larger unit. */
#define SMALLEST_BARE_LIMIT 10000

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, " ");
}

bool gate_parse(struct gate *gate, const char *text)
{
	char *end = nullptr;

	*gate = (struct gate){ .text = text };

	const char *at = text_take_word(gate->name, sizeof(gate->name), skip_blanks(text), " <>");
	if (*gate->name && (*at == '>' || *at == '<')) {
		gate->above = *at++ == '>';
		gate->or_equal = *at == '=';
		at = skip_blanks(at + gate->or_equal);
		gate->is_change = *at == '+' || *at == '-';
		gate->limit = strtod(at, &end);
	}
	if (end && end > at && isfinite(gate->limit) &&
	    !*text_take_word(gate->symbol, sizeof(gate->symbol), skip_blanks(end), " "))
		return true;
	log_error("--fail-if: cannot read '%s'; write it as 'gpu_busy>+5%%', 'fps<-3%%' or "
		  "'frame_p99>20ms', in quotes",
		  text);
	return false;
}

static bool is_relative(const struct gate *gate)
{
	return gate->is_change && strcmp(gate->symbol, "%") == 0;
}

static bool suits(const struct gate *gate, const struct series_field *field)
{
	const char *unit = field->unit;
	const char *usual = quantity_usual_symbol(unit);

	if (field->kind == GPURING_KIND_STATE)
		log_error("--fail-if: %s is a word, not a number; read it with --json", gate->name);
	else if (usual && !*gate->symbol && gate->limit != 0 &&
		 fabs(gate->limit) < SMALLEST_BARE_LIMIT)
		log_error("--fail-if: '%s' needs a unit, as in %g%s", gate->text, gate->limit,
			  usual);
	else if (!is_relative(gate) && quantity_factor(gate->symbol, unit) == 0)
		log_error("--fail-if: %s is in %s, not in '%s'; "
			  "for a relative change, give a sign, as in +5%%",
			  gate->name, *unit ? unit : "no unit", gate->symbol);
	else
		return true;
	return false;
}

static bool is_tripped(const struct gate *gate, const char *unit, double before, double after)
{
	double limit = is_relative(gate) ? fabs(before) * gate->limit / 100
					 : gate->limit * quantity_factor(gate->symbol, unit);

	if (gate->is_change)
		limit += before;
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
		printf("is unknown for most of the %s recording\n",
		       isnan(after) ? "last" : "first");
	else if (gate->is_change)
		style_print(stdout, STYLE_PLAIN, "went from %s to %s (%s)\n",
			    quantity_scaled(before, unit).text, quantity_scaled(after, unit).text,
			    quantity_change(before, after).text);
	else
		style_print(stdout, STYLE_PLAIN, "is %s\n", quantity_scaled(after, unit).text);
}

/* A value in one summary. `field` is NULL if it has none of that name. */
struct reading {
	const struct series_field *field;
	double value;
};

/* Where a value belongs: to a GPU, or with an index of NaN, to the whole run. */
struct place {
	double gpu_index;
	char text[32];
};

/* Returns an exit status, or -1 if neither has the field. */
static int check_readings(const struct gate *gate, struct reading old, struct reading new,
			  const struct place *place, struct document *document)
{
	if (!old.field && !new.field)
		return -1;

	const struct series_field *field = new.field ? new.field : old.field;
	const char *unit = field->unit;
	double before = old.value;
	double after = new.value;

	if (!suits(gate, field))
		return EXIT_USAGE;

	bool failed = isnan(after) || (gate->is_change && isnan(before)) ||
		      is_tripped(gate, unit, before, after);
	if (document->out) {
		document_open(document, nullptr, '{');
		document_text(document, "fail_if", gate->text);
		document_number(document, "gpu", place->gpu_index);
		document_number(document, "before", before);
		document_number(document, "after", after);
		document_bool(document, "failed", failed);
		document_close(document, '}');
	} else {
		print_outcome(gate, place->text, unit, before, after, failed);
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

static struct reading read_result(const struct summary *summary, const char *name)
{
	const struct series_field *field = summary ? series_find(&summary->results, name) : nullptr;

	return (struct reading){ field, field ? field->value : NAN };
}

static struct reading read_gpu(const struct summary *summary, size_t position, const char *name)
{
	if (!summary || position >= summary->gpu_count)
		return (struct reading){ nullptr, NAN };

	const struct summary_gpu *gpu = &summary->gpus[position];
	const struct series_field *known = summary_find_known(gpu, name);
	return (struct reading){ summary_find_field(gpu, name), known ? known->value : NAN };
}

int gate_check(const struct gate *gate, const struct summary *before, const struct summary *after,
	       struct document *document)
{
	size_t gpus_after = after->gpu_count;
	struct place place = { .gpu_index = NAN };
	int status = check_readings(gate, read_result(before, gate->name),
				    read_result(after, gate->name), &place, document);

	for (size_t i = 0; i < GPU_MAX && status != EXIT_USAGE; i++) {
		const struct summary *holder = before && i >= gpus_after ? before : after;
		uint32_t index = holder->gpus[i].identity.index;

		place.gpu_index = index;
		if (holder->gpu_count > 1)
			snprintf(place.text, sizeof(place.text), " of GPU %u", index);

		int gpu_status = check_readings(gate, read_gpu(before, i, gate->name),
						read_gpu(after, i, gate->name), &place, document);
		status = MAX(status, gpu_status);
	}
	return status < 0 ? refuse_name(gate, after) : status;
}
