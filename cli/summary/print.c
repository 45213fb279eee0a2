#include "cli/summary/print.h"

#include "base/array.h"
#include "base/clock.h"
#include "cli/identity.h"
#include "cli/quantity.h"
#include "cli/style.h"
#include "cli/summary/sections.h"
#include "cli/summary/verdict.h"
#include "exporter/selection.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

#define SHOWN_PROCESSES 10
#define NAME_COLUMNS 24
#define VALUE_COLUMNS 16
#define UNIT_COLUMNS 10

/* Shown even where they are only inputs of metrics. */
static const char *const headline_totals[] = {
	"GPU_ACTIVE", "JS[01]_ACTIVE", "PERF_CP_BUSY_CYCLES", "BUSY_NS", "ENGINE_*_NS",
};

static bool is_shown(const struct series_field *field)
{
	if (isnan(field->value) && !field->state)
		return false;
	for (size_t i = 0; field->hidden && i < ARRAY_SIZE(headline_totals); i++)
		if (fnmatch(headline_totals[i], field->name, 0) == 0)
			return true;
	return !field->hidden;
}

static void print_field(FILE *out, const struct series_field *field, uint64_t measured_ns)
{
	struct quantity value = field->kind == GPURING_KIND_TOTAL
					? quantity_exact(field->value, field->unit)
					: quantity_scaled(field->value, field->unit);
	char remark[2 * sizeof(value.text) + 8] = "";
	int overhang = MAX((int)field->name_length - NAME_COLUMNS, 0);

	if (field->kind == GPURING_KIND_TOTAL && strcmp(field->unit, "ns") != 0)
		snprintf(remark, sizeof(remark), "%s a second",
			 quantity_scaled(field->value * (double)NS_PER_S / field->known_ns, "")
				 .text);
	else if (field->kind == GPURING_KIND_METRIC && !field->formula)
		strcpy(remark, "mean of samples");
	else if (field->kind == GPURING_KIND_LEVEL && field->lowest < field->highest)
		snprintf(remark, sizeof(remark), "%s to %s",
			 quantity_scaled(field->lowest, field->unit).text,
			 quantity_scaled(field->highest, field->unit).text);
	if (field->kind == GPURING_KIND_TOTAL && field->known_ns < (double)measured_ns)
		strcpy(remark, "for part of the run");

	style_print(out, STYLE_PLAIN, "  %-*s", NAME_COLUMNS, field->name);
	style_print(out, STYLE_BOLD, " %*s", MAX(VALUE_COLUMNS - overhang, 0),
		    field->state ? field->state : value.number);
	if (*value.unit || *remark)
		style_print(out, STYLE_PLAIN, " %-*s", *remark ? UNIT_COLUMNS : 0, value.unit);
	if (*remark)
		style_print(out, STYLE_DIM, " %s", remark);
	fputc('\n', out);
}

static void print_section(FILE *out, const struct summary_gpu *gpu, enum section section)
{
	bool titled = false;

	for (enum gpuring_feed feed = 0; feed < GPURING_FEED_PROCESSES; feed++) {
		const struct series *series = &gpu->feeds[feed];

		for (size_t i = 0; i < series->field_count; i++) {
			const struct series_field *field = &series->fields[i];

			if (section_of(field, feed) != section || !is_shown(field))
				continue;
			if (!titled)
				style_heading(out, "%s", section_titles[section]);
			titled = true;
			print_field(out, field, series->measured_ns);
		}
	}
}

static void print_processes(FILE *out, const struct roster *processes)
{
	if (!processes->count)
		return;
	style_heading(out, "Processes");
	style_print(out, STYLE_DIM, "%9s %8s %12s  %s\n", "pid", "busy", "peak memory", "name");
	for (size_t i = 0; i < MIN(processes->count, SHOWN_PROCESSES); i++) {
		const struct roster_entry *entry = processes->entries[i];

		style_print(out, STYLE_PLAIN, "%9d %8s %12s  %s\n", entry->pid,
			    quantity_scaled(entry->sums[PROCESS_BUSY], "percent").text,
			    quantity_scaled(entry->sums[PROCESS_MEMORY_PEAK], "bytes").text,
			    entry->name);
	}
	summary_print_rest(out, processes->count, SHOWN_PROCESSES);
}

/* The most measured time that a total lacks, among those that have a value at all. */
static double longest_absence_ns(const struct series *series)
{
	double longest_ns = 0;

	for (size_t i = 0; i < series->field_count; i++)
		if (series->fields[i].kind == GPURING_KIND_TOTAL && series->fields[i].known_ns > 0)
			longest_ns = MAX(longest_ns,
					 (double)series->measured_ns - series->fields[i].known_ns);
	return longest_ns;
}

void summary_print_gaps(FILE *out, const struct summary_gpu *gpu, const char *prefix)
{
	for (enum gpuring_feed feed = 0; feed < GPURING_FEED_PROCESSES; feed++) {
		const struct series *series = &gpu->feeds[feed];
		uint64_t unmeasured_ns = series_get_unmeasured_ns(series);
		double absent_ns = longest_absence_ns(series);

		if (unmeasured_ns)
			style_print(out, STYLE_WARNING,
				    "%s%s: %s went unmeasured (%s) and is left out\n", prefix,
				    selection_feed_name(feed),
				    quantity_scaled((double)unmeasured_ns, "ns").text,
				    series->causes);
		if (absent_ns > 0)
			style_print(out, STYLE_WARNING,
				    "%s%s: some values were absent for %s, "
				    "and cover only the rest\n",
				    prefix, selection_feed_name(feed),
				    quantity_scaled(absent_ns, "ns").text);
	}
}

static void print_verdict(FILE *out, const struct summary_gpu *gpu, bool name_gpu)
{
	struct finding findings[STAGE_COUNT];
	size_t count = verdict_judge(gpu, findings);

	for (const struct finding *finding = findings; finding < findings + count; finding++) {
		enum rule_stage stage = finding->verdict->stage;

		fputc('\n', out);
		style_print(out, STYLE_BOLD, "Verdict");
		if (name_gpu)
			style_print(out, STYLE_BOLD, " on GPU %u", gpu->identity.index);
		style_print(out, STYLE_BOLD, "%s: ", gpu->identity.simulated ? " (simulated)" : "");
		style_print(out,
			    stage == STAGE_LOAD	     ? STYLE_GOOD
			    : stage == STAGE_UNCLEAR ? STYLE_BOLD
						     : STYLE_WARNING,
			    "%s\n", finding->verdict->headline);
		for (size_t i = 0; i < finding->evidence_count; i++)
			style_print(out, STYLE_PLAIN, "  - %s\n", finding->evidence[i]);
		fputs("  ", out);
		style_wrap(out, STYLE_PLAIN, 2, finding->verdict->advice);
	}
}

void summary_print(FILE *out, const struct summary *summary, const char *subject)
{
	style_print(out, STYLE_PLAIN, "%s of %s\n",
		    quantity_scaled((double)(summary->last_ns - summary->first_ns), "ns").text,
		    subject);
	for (const struct summary_gpu *gpu = summary->gpus;
	     gpu < summary->gpus + summary->gpu_count; gpu++) {
		if (gpu > summary->gpus)
			fputc('\n', out);
		identity_print(out, &gpu->identity);
		style_print(out, STYLE_DIM, SUMMARY_DEVICE_WIDE);
		summary_print_gaps(out, gpu, "");
		for (enum section section = 0; section < SECTION_COUNT; section++)
			print_section(out, gpu, section);
		print_processes(out, &gpu->processes);
	}
	summary_print_application(out, summary);
	for (size_t i = 0; i < summary->gpu_count; i++)
		print_verdict(out, &summary->gpus[i], summary->gpu_count > 1);
}
