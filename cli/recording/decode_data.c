/* The lines that hold samples and events. */
#include "cli/recording/decoder.h"

#include "base/array.h"
#include "base/duration.h"
#include "base/log.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MAX_ARGUMENTS 32
/* Tools that hold numbers as doubles round the times of a machine that has been up for months. */
#define ROUNDING_NS 1024

/* Values come in the order declared, so the search starts after the previous one. */
static int find_field(struct decoder *decoder, struct series *series, const struct member *value,
		      size_t position)
{
	for (size_t left = series->field_count; left; left--, position++) {
		if (position == series->field_count)
			position = 0;

		const struct series_field *field = &series->fields[position];
		if (field->name_length == value->key_length &&
		    memcmp(field->name, value->key, value->key_length) == 0)
			return (int)position;
	}

	struct gpuring_field field = { .name = value->key, .unit = "", .group = "", .formula = "" };
	return decoder_add_field(decoder, series, &field, value->type == MEMBER_TEXT ? "state" : "",
				 false);
}

static double convert(struct decoder *decoder, struct series_field *field,
		      const struct member *value)
{
	if (field->states && value->type == MEMBER_TEXT)
		return series_find_state(field, value->text);
	if (!field->states && member_is_number(value) &&
	    (value->number >= 0 || field->kind != GPURING_KIND_TOTAL))
		return value->number;
	if (value->type != MEMBER_NULL)
		decoder_fail(decoder, "the value of %s must be %s", field->name,
			     field->states			 ? "a string"
			     : field->kind == GPURING_KIND_TOTAL ? "a number from 0 up"
								 : "a number");
	return NAN;
}

static void take_values(struct decoder *decoder, struct series *series)
{
	const struct members *values = &decoder->line->values;
	int position = -1;

	if (!members_find(&decoder->line->members, "values"))
		decoder_fail(decoder, "\"values\" is missing");
	for (size_t i = 0; i < series->field_count; i++)
		decoder->values[i] = NAN;
	for (size_t i = 0; i < values->count; i++) {
		position = find_field(decoder, series, &values->items[i], (size_t)position + 1);
		if (position < 0)
			return;
		decoder->values[position] =
			convert(decoder, &series->fields[position], &values->items[i]);
	}
}

/* A feed's intervals follow each other, so a repeated, moved or missing line shows. */
static void join_previous(struct decoder *decoder, const struct series *series,
			  struct gpuring_sample *sample, const char **cause)
{
	uint64_t start_ns = sample->ts_ns - sample->dur_ns;

	if (!series->last_ns || start_ns == series->last_ns)
		return;
	if (start_ns + ROUNDING_NS < series->last_ns || sample->ts_ns < series->last_ns) {
		decoder_fail(decoder,
			     "it overlaps an earlier sample; a line is repeated or out of order");
		return;
	}
	sample->dur_ns = sample->ts_ns - series->last_ns;
	sample->unmeasured_ns = MIN(sample->unmeasured_ns, sample->dur_ns);
	if (start_ns <= series->last_ns + ROUNDING_NS)
		return;
	if (!decoder->noted_hole)
		log_info("%s:%" PRIu64 ": %s is missing before this line, and counts as unmeasured",
			 decoder->name, decoder->line_number,
			 duration_format(start_ns - series->last_ns).text);
	decoder->noted_hole = true;
	sample->unmeasured_ns += start_ns - series->last_ns;
	*cause = "missing lines";
}

bool decode_sample(struct decoder *decoder, enum gpuring_sample_type type)
{
	const struct members *members = &decoder->line->members;
	bool owned = type == GPURING_SAMPLE_CLIENT || type == GPURING_SAMPLE_CGROUP;
	enum gpuring_feed feed =
		owned ? GPURING_FEED_PROCESSES : decoder_get_feed(decoder, members);
	uint32_t index = (uint32_t)decoder_get_whole(decoder, "gpu", UINT32_MAX, true);
	struct summary_gpu *gpu = summary_find_gpu(decoder->summary, index);
	const char *cause = decoder_get_text(decoder, members, "cause");
	struct gpuring_sample sample = { .type = type, .values = decoder->values };
	struct gpuring_owner owner = {};

	if (!gpu)
		return decoder_fail(decoder, "no \"gpu\" line has declared GPU %u", index);
	sample.ts_ns = decoder_get_whole(decoder, "ts_ns", INT64_MAX, true);
	sample.dur_ns = decoder_get_whole(decoder, "dur_ns", sample.ts_ns, true);
	sample.missed_ticks = decoder_get_whole(decoder, "missed_ticks", INT64_MAX, false);
	if (type == GPURING_SAMPLE_GAP) {
		sample.unmeasured_ns = sample.dur_ns;
	} else {
		sample.unmeasured_ns =
			decoder_get_whole(decoder, "unmeasured_ns", sample.dur_ns, false);
		take_values(decoder, &gpu->feeds[feed]);
	}
	if (owned) {
		owner.pid = (int32_t)decoder_get_whole(decoder, "pid", INT32_MAX, false);
		owner.name = decoder_get_text(decoder, members, "name");
		sample.owner = &owner;
	} else if (feed != GPURING_FEED_PROCESSES && !decoder->failed) {
		join_previous(decoder, &gpu->feeds[feed], &sample, &cause);
	}
	if (decoder->failed)
		return false;
	summary_add_sample(decoder->summary, gpu, feed, &sample, cause);
	return decoder->has_data = true;
}

bool decode_event(struct decoder *decoder, enum event_kind kind)
{
	const struct members *members = &decoder->line->members;
	const struct members *values = &decoder->line->values;
	struct event_argument arguments[MAX_ARGUMENTS];
	struct event event = { .kind = kind, .arguments = arguments };

	event.ts_ns = decoder_get_whole(decoder, "ts_ns", INT64_MAX, true);
	event.dur_ns = decoder_get_whole(decoder, "dur_ns", event.ts_ns,
					 kind != EVENT_INSTANT && kind != EVENT_LOSS);
	event.pid = (int32_t)decoder_get_whole(decoder, "pid", INT32_MAX, false);
	event.tid = (int32_t)decoder_get_whole(decoder, "tid", INT32_MAX, false);
	event.process = decoder_get_text(decoder, members, "process");
	event.track = decoder_get_text(decoder, members, "track");
	event.name = decoder_get_text(decoder, members, "name");
	for (size_t i = 0; i < MIN(values->count, MAX_ARGUMENTS); i++) {
		const struct member *value = &values->items[i];

		if (member_is_number(value))
			arguments[event.argument_count++] = (struct event_argument){
				.name = value->key, .type = EVENT_DOUBLE, .as_double = value->number
			};
		else if (value->type != MEMBER_NULL && kind != EVENT_SLICE && kind != EVENT_INSTANT)
			decoder_fail(decoder, "the value of %s must be a number", value->key);
	}
	if (decoder->failed)
		return false;
	summary_add_event(decoder->summary, &event);
	return decoder->has_data = true;
}
