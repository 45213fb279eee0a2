/* Two summaries side by side. GPUs pair up in order. */
#include "cli/summary/print.h"

#include "base/array.h"
#include "cli/identity.h"
#include "cli/quantity.h"
#include "cli/style.h"
#include "cli/summary/verdict.h"

#include <math.h>
#include <string.h>

#define COLUMNS "  %-24s %20s %20s"
#define NOTABLE_CHANGE 0.05

static struct quantity format_cell(const struct series_field *field)
{
	struct quantity cell =
		quantity_scaled(field ? field->value : NAN, field ? field->unit : "");

	if (field && field->state)
		snprintf(cell.text, sizeof(cell.text), "%s", field->state);
	return cell;
}

static void print_pair(FILE *out, const struct series_field *old, const struct series_field *new)
{
	double before = old ? old->value : NAN;
	double after = new ? new->value : NAN;
	bool notable = fabs(after - before) > NOTABLE_CHANGE * fabs(before);

	style_print(out, notable ? STYLE_BOLD : STYLE_PLAIN, COLUMNS, (old ? old : new)->name,
		    format_cell(old).text, format_cell(new).text);
	style_print(out, notable ? STYLE_WARNING : STYLE_DIM, " %9s\n",
		    quantity_change(before, after).text);
}

static bool is_shown(const struct series_field *field)
{
	return field && !field->hidden && (field->state || !isnan(field->value));
}

static void print_series(FILE *out, const struct series *before, const struct series *after)
{
	for (size_t i = 0; i < before->field_count; i++)
		if (is_shown(&before->fields[i]))
			print_pair(out, &before->fields[i],
				   series_find(after, before->fields[i].name));
	for (size_t i = 0; i < after->field_count; i++) {
		const struct series_field *old = series_find(before, after->fields[i].name);

		if (is_shown(&after->fields[i]) && !is_shown(old))
			print_pair(out, old, &after->fields[i]);
	}
}

static void print_verdicts(FILE *out, const char *label, const struct summary_gpu *gpu)
{
	struct finding findings[STAGE_COUNT];
	size_t count = verdict_judge(gpu, findings);

	style_print(out, STYLE_BOLD, "Verdict on %s:", label);
	for (size_t i = 0; i < count; i++)
		fprintf(out, "%s %s", i ? ";" : "", findings[i].verdict->headline);
	fputc('\n', out);
}

static void print_gpus(FILE *out, const struct summary_gpu *before, const struct summary_gpu *after)
{
	static const enum gpuring_feed feeds[] = { GPURING_FEED_DEVICE, GPURING_FEED_COUNTERS,
						   GPURING_FEED_CORES };

	fputc('\n', out);
	if (strcmp(before->model, after->model) != 0 ||
	    before->identity.simulated != after->identity.simulated) {
		style_print(out, STYLE_WARNING, "These are different GPUs.\n");
		fputs("A: ", out);
		identity_print(out, &before->identity);
		fputs("B: ", out);
	}
	identity_print(out, &after->identity);
	summary_print_gaps(out, before, "A: ");
	summary_print_gaps(out, after, "B: ");
	style_print(out, STYLE_DIM, COLUMNS " %9s\n", "device-wide", "A", "B", "change");
	for (size_t i = 0; i < ARRAY_SIZE(feeds); i++)
		print_series(out, &before->feeds[feeds[i]], &after->feeds[feeds[i]]);
	fputc('\n', out);
	print_verdicts(out, "A", before);
	print_verdicts(out, "B", after);
}

static void print_title(FILE *out, const char *label, const struct summary *summary,
			const char *name)
{
	style_print(out, STYLE_BOLD, "%s: ", label);
	style_print(out, STYLE_PLAIN, "%s of %s",
		    quantity_scaled((double)(summary->last_ns - summary->first_ns), "ns").text,
		    name);
	style_print(out, STYLE_WARNING, "%s\n", summary->losses.count ? ", with lost events" : "");
}

void summary_print_comparison(FILE *out, struct summary *const summaries[2], char *const names[2])
{
	const struct summary *before = summaries[0];
	const struct summary *after = summaries[1];

	print_title(out, "A", before, names[0]);
	print_title(out, "B", after, names[1]);
	if (before->gpu_count != after->gpu_count)
		style_print(out, STYLE_WARNING,
			    "A has %zu GPUs and B has %zu; they pair up in order.\n",
			    before->gpu_count, after->gpu_count);
	if (before->results.field_count || after->results.field_count) {
		style_heading(out, "Frames and threads");
		style_print(out, STYLE_DIM, COLUMNS " %9s\n", "", "A", "B", "change");
		print_series(out, &before->results, &after->results);
	}
	for (size_t i = 0; i < MIN(before->gpu_count, after->gpu_count); i++)
		print_gpus(out, &before->gpus[i], &after->gpus[i]);
}
