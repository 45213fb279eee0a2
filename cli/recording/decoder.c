#include "cli/recording/decoder.h"

#include "base/array.h"
#include "base/log.h"
#include "exporter/json/names.h"
#include "exporter/selection.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT 1

struct decoder *decoder_open(const char *name)
{
	struct decoder *decoder = calloc(1, sizeof(*decoder));

	if (!decoder)
		return nullptr;
	decoder->name = name;
	decoder->line = line_open();
	decoder->summary = summary_open();
	if (decoder->line && decoder->summary)
		return decoder;
	decoder_close(decoder);
	return nullptr;
}

void decoder_close(struct decoder *decoder)
{
	if (!decoder)
		return;
	line_close(decoder->line);
	summary_close(decoder->summary);
	free(decoder);
}

bool decoder_fail(struct decoder *decoder, const char *format, ...)
{
	char problem[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(problem, sizeof(problem), format, arguments);
	va_end(arguments);
	if (!decoder->failed)
		log_error("%s:%" PRIu64 ": %s", decoder->name, decoder->line_number, problem);
	decoder->failed = true;
	return false;
}

static const struct member *find_typed(struct decoder *decoder, const struct members *members,
				       const char *key, enum member_type type,
				       const char *type_name)
{
	const struct member *member = members_find(members, key);

	if (!member || member->type == type)
		return member;
	if (member->type != MEMBER_NULL)
		decoder_fail(decoder, "\"%s\" must be %s", key, type_name);
	return nullptr;
}

const char *decoder_get_text(struct decoder *decoder, const struct members *members,
			     const char *key)
{
	const struct member *member = find_typed(decoder, members, key, MEMBER_TEXT, "a string");

	return member ? member->text : "";
}

bool decoder_get_bool(struct decoder *decoder, const struct members *members, const char *key)
{
	const struct member *member =
		find_typed(decoder, members, key, MEMBER_BOOL, "true or false");

	return member && member->whole;
}

uint64_t decoder_get_whole(struct decoder *decoder, const char *key, uint64_t limit, bool required)
{
	const struct member *member = members_find(&decoder->line->members, key);

	if (!member || member->type == MEMBER_NULL) {
		if (required)
			decoder_fail(decoder, "\"%s\" is missing", key);
		return 0;
	}
	if (member->type == MEMBER_WHOLE && member->whole <= limit)
		return member->whole;
	/* Tools that hold numbers as doubles write 1e+18 or 5.0. */
	if (member->type == MEMBER_NUMBER && member->number >= 0 &&
	    member->number <= (double)limit && member->number == (double)(uint64_t)member->number)
		return (uint64_t)member->number;
	return decoder_fail(decoder, "\"%s\" must be a whole number from 0 to %" PRIu64, key,
			    limit);
}

enum gpuring_feed decoder_get_feed(struct decoder *decoder, const struct members *members)
{
	const char *name = decoder_get_text(decoder, members, "feed");

	for (enum gpuring_feed feed = 0; feed < GPURING_FEED_COUNT; feed++)
		if (!*name || strcmp(name, selection_feed_name(feed)) == 0)
			return feed;
	decoder_fail(decoder, "the feed \"%s\" is unknown", name);
	return GPURING_FEED_COUNTERS;
}

static bool take_header(struct decoder *decoder)
{
	uint64_t format = decoder_get_whole(decoder, "format", UINT32_MAX, true);

	if (decoder->has_header)
		return decoder_fail(decoder,
				    "a second recording begins here; give each its own file");
	if (format != FORMAT)
		return decoder_fail(decoder,
				    "this gpuring reads format %d, not %" PRIu64 "; upgrade it",
				    FORMAT, format);
	return decoder->has_header = true;
}

bool decoder_take(struct decoder *decoder)
{
	static const struct {
		const char *name;
		enum gpuring_sample_type type;
	} samples[] = { { "sample", GPURING_SAMPLE_VALUES },
			{ "gap", GPURING_SAMPLE_GAP },
			{ "process", GPURING_SAMPLE_CLIENT },
			{ "cgroup", GPURING_SAMPLE_CGROUP } };
	const char *type = decoder_get_text(decoder, &decoder->line->members, "type");

	if (strcmp(type, "header") == 0)
		return take_header(decoder);
	if (!decoder->has_header)
		return decoder_fail(decoder, "a recording begins with a header line; make one with "
					     "'gpuring record -o NAME.jsonl'");
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++)
		if (strcmp(type, samples[i].name) == 0)
			return decode_sample(decoder, samples[i].type);
	for (enum event_kind kind = 0; kind <= EVENT_LOSS; kind++)
		if (strcmp(type, json_event_type(kind)) == 0)
			return decode_event(decoder, kind);
	if (strcmp(type, "gpu") == 0)
		return decode_gpu(decoder);
	if (!*type)
		return decoder_fail(decoder, "\"type\" is missing");
	/* Later versions may add types. */
	if (!decoder->noted_type)
		log_info("%s:%" PRIu64 ": skipping lines of unknown types, such as \"%s\"",
			 decoder->name, decoder->line_number, type);
	return decoder->noted_type = true;
}

struct summary *decoder_finish(struct decoder *decoder)
{
	struct summary *summary = decoder->summary;

	if (!decoder->has_data) {
		log_error("%s: there are no samples in it; "
			  "record again with 'gpuring record -o NAME.jsonl'",
			  decoder->name);
		return nullptr;
	}
	if (summary_settle(summary)) {
		log_error("%s: %s", decoder->name, strerror(ENOMEM));
		return nullptr;
	}
	decoder->summary = nullptr;
	return summary;
}
