#include "base/array.h"
#include "base/duration.h"
#include "base/log.h"
#include "base/usage.h"
#include "catalog/adreno.h"
#include "cli/commands.h"
#include "cli/connection.h"
#include "cli/identity.h"
#include "cli/style.h"
#include "exporter/json/names.h"
#include "exporter/selection.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define NAME_COLUMNS 29
#define UNIT_COLUMNS 12
#define SELECTOR_COUNT 256
#define NO_ID UINT32_MAX /* a countable gets one when the sampler grants it */

static const char help[] =
	"Usage: gpuring list [OPTION...] [GLOB...]\n"
	"Lists what each GPU can measure: the names that --counters takes. A GLOB, such\n"
	"as 'L2_*', narrows the list (default: '*'); one with a dot, such as '*.core0',\n"
	"reaches the counters of single cores.\n\n"
	"      --formulas        show how each metric is worked out\n"
	"      --countables      also list the Adreno countables that no metric uses\n"
	"      --json            print one JSON object\n";

static const char full_help[] =
	"      --boards          list the boards and workloads that --simulate takes\n";

enum {
	FLAG_FORMULAS = CONNECTION_FLAG_END,
	FLAG_COUNTABLES,
	FLAG_JSON,
	FLAG_BOARDS,
};

struct listing {
	struct selection selection;
	struct document document; /* has `out` only with --json */
	bool narrowed;
	bool formulas;
	bool countables;
	bool any_unconfirmed;
	size_t count;
};

static const char *const feed_titles[GPURING_FEED_COUNT] = {
	"Hardware counters", "Counters of single cores and cache slices",
	"Load, clock, heat and memory", "For each process"
};

static void write_field(struct document *document, const struct gpuring_field *field)
{
	document_open(document, nullptr, '{');
	document_text(document, "name", field->name);
	document_text(document, "kind", json_kind_name(field->kind));
	document_text(document, "unit", field->unit);
	document_text(document, "description", field->description);
	document_text(document, "formula", field->formula);
	if (field->kind == GPURING_KIND_CONSTANT)
		document_number(document, "value", field->constant);
	if (field->id != NO_ID)
		document_number(document, "id", field->id);
	document_bool(document, "default", field->by_default);
	document_bool(document, "unconfirmed", field->unconfirmed);
	document_close(document, '}');
}

static void print_field(const struct listing *listing, const struct gpuring_field *field)
{
	int column = style_print(stdout, STYLE_GOOD, " %c ", field->by_default ? '*' : ' ');

	column += style_print(stdout, STYLE_BOLD, "%s", field->name);
	column += style_print(stdout, STYLE_WARNING, "%s", field->unconfirmed ? " (?)" : "");
	column += printf("%*s", MAX(NAME_COLUMNS - column, 0), "");
	column += style_print(stdout, STYLE_DIM, " %-*s ", UNIT_COLUMNS, field->unit);
	style_wrap(stdout, STYLE_PLAIN, column, field->description);
	if (listing->formulas && *field->formula)
		style_wrap(stdout, STYLE_DIM, printf("       = "), field->formula);
	if (field->kind == GPURING_KIND_CONSTANT)
		style_print(stdout, STYLE_DIM, "       = %.15g\n", field->constant);
}

static void show_field(struct listing *listing, const struct gpuring_field *field)
{
	listing->count++;
	listing->any_unconfirmed |= field->unconfirmed;
	if (listing->document.out)
		write_field(&listing->document, field);
	else
		print_field(listing, field);
}

static bool take_if_wanted(struct selection *selection, const char *name)
{
	bool wanted = false;

	for (size_t i = 0; i < selection->pattern_count; i++)
		if (fnmatch(selection->patterns[i].glob, name, 0) == 0)
			wanted = selection->patterns[i].used = true;
	return wanted;
}

static void show_countables(struct listing *listing, const struct gpuring_gpu *gpu)
{
	const struct gpuring_field *chip =
		gpuring_gpu_find_field(gpu, GPURING_FEED_COUNTERS, "CHIP_ID");
	enum adreno_generation generation =
		chip ? adreno_identify((uint64_t)chip->constant).generation : ADRENO_UNKNOWN;
	const struct adreno_group *group;

	for (uint32_t i = 0; (group = adreno_get_group(generation, i)); i++) {
		char about[64];

		snprintf(about, sizeof(about), "In the group %s, which has %d slots", group->name,
			 group->slot_count - group->reserved_slots);
		for (uint32_t selector = 0; selector < SELECTOR_COUNT; selector++) {
			struct adreno_countable countable;
			const struct gpuring_field field = { .name = countable.name,
							     .unit = "count",
							     .description = about,
							     .formula = "",
							     .id = NO_ID };

			if (adreno_get_countable(generation, i, selector, &countable) &&
			    take_if_wanted(&listing->selection, field.name) &&
			    !gpuring_gpu_find_field(gpu, GPURING_FEED_COUNTERS, field.name))
				show_field(listing, &field);
		}
	}
}

static void show_fields(struct listing *listing, const struct stream *stream, bool with_countables)
{
	/* The names in lower case are what most people come for. */
	for (int raw = 0; raw <= 1; raw++)
		for (size_t i = 0; i < stream->field_count; i++) {
			enum gpuring_kind kind = stream->fields[i]->kind;

			if (raw == (kind == GPURING_KIND_TOTAL || kind == GPURING_KIND_CONSTANT))
				show_field(listing, stream->fields[i]);
		}
	if (with_countables)
		show_countables(listing, stream->gpu);
}

static void print_feed_title(const struct listing *listing, const struct stream *stream)
{
	const struct gpuring_feed_info *info = gpuring_gpu_get_feed(stream->gpu, stream->feed);

	if (!info->field_count)
		style_heading(stdout, "%s: none", feed_titles[stream->feed]);
	else
		style_heading(stdout, "%s (at most every %s)", feed_titles[stream->feed],
			      duration_format(info->min_period_ns).text);
	if (*info->note)
		style_wrap(stdout, STYLE_WARNING, printf("   "), info->note);
	if (info->intrusive)
		puts("   Reading these disturbs the GPU, so only --counters turns them on.");
	if (info->extensible && !listing->countables)
		puts("   --countables lists more, which --counters takes by their exact names.");
	if (info->field_count && !stream->field_count && stream->feed == GPURING_FEED_CORES)
		printf("   There are %zu; 'gpuring list \"*.*\"' shows them.\n", info->field_count);
}

static void show_feed(struct listing *listing, const struct gpuring_gpu *gpu,
		      enum gpuring_feed feed)
{
	const struct gpuring_feed_info *info = gpuring_gpu_get_feed(gpu, feed);
	struct document *document = &listing->document;
	struct stream stream = { .gpu = gpu, .feed = feed };
	bool with_countables = listing->countables && info->extensible;

	if (selection_open_stream(&listing->selection, false, &stream) <= 0)
		stream.field_count = 0;
	if (document->out) {
		document_open(document, selection_feed_name(feed), '{');
		document_number(document, "min_period_ns", (double)info->min_period_ns);
		document_bool(document, "intrusive", info->intrusive);
		document_text(document, "note", info->note);
		document_open(document, "fields", '[');
	} else if (stream.field_count || with_countables ||
		   (!listing->narrowed && (info->field_count || feed != GPURING_FEED_CORES))) {
		print_feed_title(listing, &stream);
	}
	show_fields(listing, &stream, with_countables);
	if (document->out) {
		document_close(document, ']');
		document_close(document, '}');
	}
	selection_close_stream(&stream);
}

static void show_gpu(struct listing *listing, const struct gpuring_gpu *gpu)
{
	struct document *document = &listing->document;

	if (document->out) {
		document_open(document, nullptr, '{');
		identity_write(document, gpu);
		document_open(document, "feeds", '{');
	} else {
		identity_print(stdout, gpu);
	}
	for (enum gpuring_feed feed = 0; feed < GPURING_FEED_COUNT; feed++)
		show_feed(listing, gpu, feed);
	if (document->out) {
		document_close(document, '}');
		document_close(document, '}');
	} else {
		putchar('\n');
	}
}

/* One line for each glob that listed nothing. */
static void name_idle_globs(const struct selection *selection)
{
	for (size_t i = 0; i < selection->pattern_count; i++)
		if (!selection->patterns[i].used)
			log_error("nothing matches '%s'; 'gpuring list' shows every name",
				  selection->patterns[i].glob);
}

static int show_list(struct listing *listing, const struct gpuring_list *list)
{
	struct document *document = &listing->document;
	const struct gpuring_gpu *gpu;

	/* Or a misspelt name would be taken for a countable. */
	for (size_t i = 0; i < listing->selection.pattern_count; i++)
		listing->selection.patterns[i].listed = true;
	if (document->out) {
		document_open(document, nullptr, '{');
		document_open(document, "gpus", '[');
	}
	for (size_t i = 0; (gpu = gpuring_list_get_gpu(list, i)); i++)
		show_gpu(listing, gpu);
	if (document->out) {
		document_close(document, ']');
		document_close(document, '}');
	} else if (listing->count) {
		style_print(stdout, STYLE_DIM, " * in the default selection%s\n",
			    listing->any_unconfirmed ? "   (?) no vendor source confirms it" : "");
	}
	if (!style_flush(stdout, "standard output"))
		return EXIT_FAILURE;
	if (listing->narrowed)
		name_idle_globs(&listing->selection);
	else if (!listing->count)
		log_error("nothing can be measured; 'gpuring doctor' says why");
	return listing->count ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int list(struct listing *listing, const struct connection_options *options)
{
	struct connection connection = {};

	listing->narrowed = listing->selection.pattern_count;
	if (!listing->narrowed && selection_add_globs(&listing->selection, "*"))
		return EXIT_FAILURE;

	int status = connection_open(&connection, options);
	if (!status)
		status = show_list(listing, connection.list);
	connection_close(&connection);
	return status;
}

static int take_flags_and_list(struct listing *listing, int argc, char **argv)
{
	static const struct option flags[] = { { "formulas", no_argument, nullptr, FLAG_FORMULAS },
					       { "countables", no_argument, nullptr,
						 FLAG_COUNTABLES },
					       { "json", no_argument, nullptr, FLAG_JSON },
					       { "boards", no_argument, nullptr, FLAG_BOARDS },
					       CONNECTION_FLAGS,
					       {} };
	struct connection_options options = {};
	int flag;

	while ((flag = usage_next_flag(argc, argv, "-h", flags, "gpuring list")) >= 0) {
		if (flag == 'h')
			return connection_print_help(help, full_help);
		if (flag == FLAG_BOARDS && !extras.list_boards)
			return extras_refuse("--boards");
		if (flag == FLAG_BOARDS) {
			extras.list_boards(stdout);
			return EXIT_SUCCESS;
		}
		if (flag == FLAG_FORMULAS)
			listing->formulas = true;
		else if (flag == FLAG_COUNTABLES)
			listing->countables = true;
		else if (flag == FLAG_JSON)
			listing->document.out = stdout;
		else if (flag == USAGE_OPERAND ? selection_add_globs(&listing->selection, optarg)
					       : !connection_take_flag(&options, flag))
			return EXIT_USAGE;
	}
	while (optind < argc)
		if (selection_add_globs(&listing->selection, argv[optind++]))
			return EXIT_USAGE;
	return list(listing, &options);
}

int list_main(int argc, char **argv)
{
	struct listing listing = {};
	int status = take_flags_and_list(&listing, argc, argv);

	selection_clear(&listing.selection);
	return status;
}
