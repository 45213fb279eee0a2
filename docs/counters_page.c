/* Prints counters.md. */
#include "base/array.h"
#include "catalog/adreno.h"
#include "catalog/mali.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_ROWS 512

/* What some GPUs have in common. A GPU is a bit: a Mali model's position, or a generation. */
struct row {
	char name[ADRENO_NAME_BYTES];
	const char *unit;
	const char *description;
	const char *formula;
	uint32_t gpus;
	uint32_t unconfirmed;
};

struct table {
	const char *(*gpu_name)(size_t gpu); /* NULL where there is none */
	struct row rows[MAX_ROWS];
	size_t count;
};

static const char *mali_name(size_t gpu)
{
	const struct mali_model *model = mali_get_model(gpu);

	return model ? strchr(model->name, '-') + 1 : nullptr;
}

static const char *adreno_name(size_t gpu)
{
	static const char *const names[] = { "a5xx", "a6xx", "a7xx", "a8xx" };

	return gpu < ARRAY_SIZE(names) ? names[gpu] : nullptr;
}

static enum adreno_generation generation_of(size_t gpu)
{
	return (enum adreno_generation)(ADRENO_A5XX + gpu);
}

/* Rows of one name stay together. */
static void add(struct table *table, const char *name, struct row row, size_t gpu, bool unconfirmed)
{
	size_t at = table->count;

	for (size_t i = 0; i < table->count; i++) {
		struct row *old = &table->rows[i];

		if (strcmp(old->name, name) != 0)
			continue;
		if (old->formula == row.formula) {
			old->gpus |= 1U << gpu;
			old->unconfirmed |= (uint32_t)unconfirmed << gpu;
			return;
		}
		at = i + 1;
	}
	assert(table->count < MAX_ROWS);
	memmove(&table->rows[at + 1], &table->rows[at], (table->count++ - at) * sizeof(row));
	snprintf(row.name, sizeof(row.name), "%s", name);
	row.gpus = 1U << gpu;
	row.unconfirmed = (uint32_t)unconfirmed << gpu;
	table->rows[at] = row;
}

static void add_metric(struct table *table, const struct catalog_metric *metric, size_t gpu)
{
	add(table, metric->name,
	    (struct row){ .unit = metric->unit,
			  .description = metric->description,
			  .formula = metric->formula },
	    gpu, metric->unconfirmed);
}

static void add_counter(struct table *table, const char *name, const struct catalog_counter *about,
			size_t gpu, bool unconfirmed)
{
	add(table, name, (struct row){ .unit = about->unit, .description = about->description },
	    gpu, unconfirmed);
}

/* As runs, such as "T600–T880\*, G52". */
static void print_gpus(const struct table *table, const struct row *row)
{
	const char *separator = "";

	for (size_t first = 0, last = 0; table->gpu_name(first); first = ++last) {
		uint32_t unconfirmed = row->unconfirmed >> first & 1;

		if (!(row->gpus >> first & 1))
			continue;
		while (row->gpus >> (last + 1) & 1 &&
		       (row->unconfirmed >> (last + 1) & 1) == unconfirmed)
			last++;
		printf("%s%s%s%s%s", separator, table->gpu_name(first), last > first ? "–" : "",
		       last > first ? table->gpu_name(last) : "", unconfirmed ? "\\*" : "");
		separator = ", ";
	}
}

static int compare_names(const void *left, const void *right)
{
	return strcmp(((const struct row *)left)->name, ((const struct row *)right)->name);
}

/* Prints the rows, counters sorted by name, and empties the table. */
static void print_table(struct table *table, const char *heading)
{
	bool formulas = table->rows[0].formula;

	if (!formulas)
		qsort(table->rows, table->count, sizeof(table->rows[0]), compare_names);
	printf("\n%s\n\n| Name | Unit | Meaning | GPUs |%s\n|---|---|---|---|%s\n", heading,
	       formulas ? " Formula |" : "", formulas ? "---|" : "");
	for (size_t i = 0; i < table->count; i++) {
		const struct row *row = &table->rows[i];

		if (i && strcmp(row->name, row[-1].name) == 0)
			printf("| | | | ");
		else
			printf("| `%s` | %s | %s | ", row->name, row->unit, row->description);
		print_gpus(table, row);
		if (formulas)
			printf(" | `%s`", row->formula);
		puts(" |");
	}
	table->count = 0;
}

static void print_mali(struct table *table)
{
	static const char *const headings[] = { "### Job manager", "### Tiler",
						"### Level 2 cache and MMU", "### Shader core" };
	const struct mali_model *model;
	struct catalog_metric metric;
	struct mali_counter counter;

	table->gpu_name = mali_name;
	printf("\n## Mali\n\nRanges of GPUs follow this order:");
	for (size_t gpu = 0; (model = mali_get_model(gpu)); gpu++) {
		printf("%s %s", gpu ? "," : "", mali_name(gpu));
		for (size_t i = 0; mali_get_metric(model, i, &metric); i++)
			add_metric(table, &metric, gpu);
	}
	puts(".\nCounters are summed over the shader cores and cache slices.");
	print_table(table, "### Mali metrics");
	for (enum mali_block block = 0; block < MALI_BLOCK_COUNT; block++) {
		for (uint32_t word = 0; word < MALI_BLOCK_WORDS; word++)
			for (size_t gpu = 0; (model = mali_get_model(gpu)); gpu++)
				if (mali_get_counter(model, block, word, &counter))
					add_counter(table, counter.about.symbol, &counter.about,
						    gpu, counter.unconfirmed);
		print_table(table, headings[block]);
	}
}

/* Adds the countables that a metric's formula names. */
static void add_inputs(struct table *table, const char *formula, size_t gpu)
{
	while (*formula) {
		char name[ADRENO_NAME_BYTES];
		size_t length = strcspn(formula, " ()");
		struct catalog_counter about;
		uint32_t id;

		snprintf(name, sizeof(name), "%.*s", (int)length, formula);
		if (adreno_describe(name, &about, &id))
			add_counter(table, name, &about, gpu, false);
		formula += MAX(length, 1);
	}
}

static void print_adreno_groups(size_t gpu)
{
	const struct adreno_group *group;

	printf("| %s |", adreno_name(gpu));
	for (size_t i = 0; (group = adreno_get_group(generation_of(gpu), i)); i++)
		printf("%s %s %d", i ? "," : "", group->name,
		       group->slot_count - group->reserved_slots);
	puts(" |");
}

static void print_adreno(struct table *table)
{
	struct catalog_metric metric;

	table->gpu_name = adreno_name;
	puts("\n## Adreno\n\n"
	     "[adreno.md](adreno.md) says how the counters are read, and how to add others by "
	     "name.");
	for (size_t gpu = 0; adreno_name(gpu); gpu++)
		for (size_t i = 0; adreno_get_metric(generation_of(gpu), i, &metric); i++)
			add_metric(table, &metric, gpu);
	print_table(table, "### Adreno metrics");
	for (size_t gpu = 0; adreno_name(gpu); gpu++)
		for (size_t i = 0; adreno_get_metric(generation_of(gpu), i, &metric); i++)
			add_inputs(table, metric.formula, gpu);
	print_table(table, "### Countables that are always counted");
	puts("\n### Groups\n\n"
	     "Each countable in use takes one slot of its group, those above included.\n\n"
	     "| GPUs | Slots, without the kernel's |\n|---|---|");
	for (size_t gpu = 0; adreno_name(gpu); gpu++)
		print_adreno_groups(gpu);
}

int main(void)
{
	static struct table table;

	puts("<!-- Generated from catalog/ by `ninja -C build/test counters-page`. -->\n"
	     "# Counters and metrics\n\n"
	     "These are the names that `--counters` takes, on [Mali](#mali) and "
	     "[Adreno](#adreno).\n"
	     "`gpuring list` shows those of the GPU at hand.\n\n"
	     "A counter, in capitals, is its increase over an interval. A metric, in lower case, "
	     "is a\n"
	     "formula over those increases. It has no value when a divisor is 0, is never "
	     "negative, and\n"
	     "as a percentage stops at 100. Only `gpu_busy` and `gpu_load` are shares of wall "
	     "time: the\n"
	     "other shares can read 100 on a GPU that is nearly idle.\n\n"
	     "A star marks the GPUs on which no vendor or Mesa source confirms a formula, or what "
	     "a\n"
	     "counter counts. Such a counter's meaning is read from its name.\n\n"
	     "| Also in formulas | Meaning |\n|---|---|\n"
	     "| `DT` | The measured part of the interval, in seconds |\n"
	     "| `BUSY_NS` | Time in which the GPU had work |\n"
	     "| `CLOCK_CYCLES` | Cycles of a Mali's clock, busy or idle |\n"
	     "| `CORES`, `SLICES` | Shader cores; slices of a Mali's level 2 cache |\n"
	     "| `BUS_BYTES` | Bytes in one beat of a Mali's memory bus |\n"
	     "| `TOP_CLOCK_HZ` | An Adreno's highest clock |");
	print_mali(&table);
	print_adreno(&table);
	return 0;
}
