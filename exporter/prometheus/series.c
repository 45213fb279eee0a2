#include "exporter/prometheus/series.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/text.h"
#include "exporter/selection.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#define WORD_BYTES 64

struct series {
	char family[2 * WORD_BYTES + sizeof("__total")];
	const char *help;
	struct labels labels;
	double value;
};

/* Lower case, with '_' for anything that a name cannot hold, and without the last `drop` bytes. */
static void make_word(char word[WORD_BYTES], const char *text, size_t drop)
{
	size_t length = MIN(strlen(text) - drop, WORD_BYTES - 1);

	for (size_t i = 0; i < length; i++)
		word[i] = isalnum((unsigned char)text[i]) ? (char)tolower((unsigned char)text[i])
							  : '_';
	word[length] = '\0';
}

static bool is_like(const char *name, const char *glob)
{
	return fnmatch(glob, name, 0) == 0;
}

static void name_family(struct series *series, const char *family, const char *help)
{
	text_copy(series->family, sizeof(series->family), family);
	series->help = help;
}

static void name_event(struct series *series, const char *name)
{
	const char *dot = strchr(name, '.');
	char event[WORD_BYTES];

	snprintf(event, sizeof(event), "%.*s", (int)strcspn(name, "."), name);
	labels_add(&series->labels, "event", event);
	if (dot) {
		labels_add(&series->labels, "part", dot + 1);
		name_family(series, "part_events_total",
			    "A hardware counter of one shader core or cache slice");
	} else {
		name_family(series, "hardware_events_total",
			    "A hardware counter, over the whole GPU");
	}
}

static void name_total(struct series *series, const struct gpuring_field *field,
		       enum gpuring_feed feed)
{
	bool time = is_like(field->name, "*_NS") && strcmp(field->unit, "ns") == 0;
	char word[WORD_BYTES];

	make_word(word, field->name, time ? strlen("_NS") : 0);
	if (time)
		series->value /= (double)NS_PER_S;
	if (time && text_starts_with(word, "engine_")) {
		labels_add(&series->labels, "engine", word + strlen("engine_"));
		name_family(series, "engine_busy_seconds_total",
			    "Time for which an engine had work");
	} else if (!time && (feed == GPURING_FEED_COUNTERS || feed == GPURING_FEED_CORES)) {
		name_event(series, field->name);
	} else {
		snprintf(series->family, sizeof(series->family), "%s%s_total", word,
			 time ? "_seconds" : "");
	}
}

/* Converts the value to the base unit, and gives that unit's name; "" for a plain number. */
static void convert_unit(struct series *series, const char *unit, char word[WORD_BYTES])
{
	static const struct {
		const char *unit;
		const char *word;
		double divisor;
	} conversions[] = { { "percent", "ratio", 100 },
			    { "Hz", "hertz", 1 },
			    { "ns", "seconds", 1e9 },
			    { "count", "", 1 } };
	const char *slash = strchr(unit, '/');
	char spelt[WORD_BYTES];

	if (slash)
		snprintf(spelt, sizeof(spelt), "%.*s per %s", (int)(slash - unit), unit,
			 strcmp(slash, "/s") ? slash + 1 : "second");
	make_word(word, slash ? spelt : unit, 0);
	for (size_t i = 0; i < ARRAY_SIZE(conversions); i++) {
		if (strcmp(unit, conversions[i].unit) == 0) {
			text_copy(word, WORD_BYTES, conversions[i].word);
			series->value /= conversions[i].divisor;
		}
	}
}

static void name_gauge(struct series *series, const struct gpuring_field *field)
{
	char name[WORD_BYTES];
	char unit[WORD_BYTES];

	make_word(name, field->name, 0);
	convert_unit(series, field->unit, unit);
	if (strstr(name, unit))
		unit[0] = '\0';
	snprintf(series->family, sizeof(series->family), "%s%s%s", name, unit[0] ? "_" : "", unit);
}

static bool name_state(struct series *series, const struct gpuring_field *field)
{
	char state[SELECTION_STATE_BYTES];
	char name[WORD_BYTES];

	if (!selection_name_state(field, series->value, state))
		return false;
	make_word(name, field->name, 0);
	labels_add(&series->labels, name, state);
	snprintf(series->family, sizeof(series->family), "%s_info", name);
	series->value = 1;
	return true;
}

/* Returns false for a field that gets no series. */
static bool name_series(struct series *series, const struct gpuring_field *field,
			enum gpuring_feed feed)
{
	switch (field->kind) {
	case GPURING_KIND_TOTAL:
		name_total(series, field, feed);
		return true;
	case GPURING_KIND_STATE:
		return name_state(series, field);
	case GPURING_KIND_CONSTANT:
		labels_add(&series->labels, "name", field->name);
		name_family(series, "hardware_constant", "A fact about the GPU that formulas use");
		return true;
	default:
		name_gauge(series, field);
		/* One engine's share is the rate of its total, which has the engine as a label. */
		return !is_like(field->name, "engine_*_busy");
	}
}

void series_add(struct page *page, const struct stream *stream, size_t position,
		const struct labels *labels, double value)
{
	const struct gpuring_field *field = stream->fields[position];
	struct series series = { .help = field->description[0] ? field->description : field->name,
				 .labels = *labels,
				 .value = value };
	char family[PAGE_NAME_BYTES];

	if (!name_series(&series, field, stream->feed))
		return;
	snprintf(family, sizeof(family), "%s%s",
		 stream->feed == GPURING_FEED_PROCESSES ? "cgroup_" : "", series.family);
	page_add(page, family, series.help, &series.labels, series.value);
}
