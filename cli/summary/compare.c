/* Two summaries side by side. GPUs pair up in order. */
#include "cli/summary/print.h"

#include "base/array.h"
#include "cli/identity.h"
#include "cli/quantity.h"
#include "cli/style.h"
#include "cli/summary/sections.h"
#include "cli/summary/verdict.h"

#include <math.h>
#include <string.h>

#define COLUMNS "  %-24s %21s %21s"
#define CHANGE " %9s\n"
#define LONGEST_UNIT 14 /* that fits a cell after "1.25 G " */
#define NOTABLE_CHANGE 0.05

static struct quantity format_cell(const struct series_field *field)
{
	/* A unit such as "instructions/fragment" would push the columns apart. */
	const char *unit = field && strlen(field->unit) <= LONGEST_UNIT ? field->unit : "";
	struct quantity cell = quantity_scaled(field ? field->value : NAN, unit);

	if (field && field->state)
		snprintf(cell.text, sizeof(cell.text), "%s", field->state);
	return cell;
}

/* Prints its heading with the first row, if there is one. */
struct table {
	FILE *out;
	const char *heading;
};

static void print_pair(struct table *table, const struct series_field *old,
		       const struct series_field *new)
{
	FILE *out = table->out;
	double before = old ? old->value : NAN;
	double after = new ? new->value : NAN;
	bool notable = fabs(after - before) > NOTABLE_CHANGE * fabs(before);

	if (table->heading) {
		fputc('\n', out);
		style_print(out, STYLE_BOLD, "%-26s", table->heading);
		style_print(out, STYLE_DIM, " %21s %21s" CHANGE, "A", "B", "change");
		table->heading = nullptr;
	}
	style_print(out, notable ? STYLE_BOLD : STYLE_PLAIN, COLUMNS, (old ? old : new)->name,
		    format_cell(old).text, format_cell(new).text);
	style_print(out, notable ? STYLE_WARNING : STYLE_DIM, CHANGE,
		    quantity_change(before, after).text);
}

static bool is_shown(const struct series_field *field)
{
	return field && !field->hidden && (field->state || !isnan(field->value));
}

static void print_series(struct table *table, const struct series *before,
			 const struct series *after, enum gpuring_feed feed, enum section section)
{
	for (size_t i = 0; i < before->field_count; i++) {
		const struct series_field *old = &before->fields[i];

		if (is_shown(old) && section_of(old, feed) == section)
			print_pair(table, old, series_find(after, old->name));
	}
	for (size_t i = 0; i < after->field_count; i++) {
		const struct series_field *new = &after->fields[i];
		const struct series_field *old = series_find(before, new->name);

		if (is_shown(new) && !is_shown(old) && section_of(new, feed) == section)
			print_pair(table, old, new);
	}
}

static void print_sections(FILE *out, const struct summary_gpu *before,
			   const struct summary_gpu *after)
{
	for (enum section section = 0; section < SECTION_COUNT; section++) {
		struct table table = { out, section_titles[section] };

		for (enum gpuring_feed feed = 0; feed < GPURING_FEED_PROCESSES; feed++)
			print_series(&table, &before->feeds[feed], &after->feeds[feed], feed,
				     section);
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
	fputc('\n', out);
	if (strcmp(before->model, after->model) != 0 ||
	    before->identity.simulated != after->identity.simulated) {
		style_print(out, STYLE_WARNING, "These are different GPUs.\n");
		fputs("A: ", out);
		identity_print(out, &before->identity);
		fputs("B: ", out);
	}
	identity_print(out, &after->identity);
	style_print(out, STYLE_DIM, SUMMARY_DEVICE_WIDE);
	summary_print_gaps(out, before, "A: ");
	summary_print_gaps(out, after, "B: ");
	print_sections(out, before, after);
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
	/* Results are in the group "system". */
	print_series(&(struct table){ out, "Frames and threads" }, &before->results,
		     &after->results, GPURING_FEED_COUNTERS, SECTION_SYSTEM);
	for (size_t i = 0; i < MIN(before->gpu_count, after->gpu_count); i++)
		print_gpus(out, &before->gpus[i], &after->gpus[i]);
}
