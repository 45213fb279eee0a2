#include "trace/record.h"

static_assert(GPURING_TRACE_MAX_ARGUMENTS <= EVENT_MAX_ARGUMENTS, "outputs take every argument");

struct parser {
	const char *start;
	size_t at;
	size_t bytes;
};

size_t record_put_text(uint64_t *words, const char *text, size_t max_bytes)
{
	size_t length = strnlen(text, max_bytes - 1);

	while (length && (text[length] & 0xc0) == 0x80)
		length--;
	words[length / sizeof(*words)] = 0;
	memcpy(words, text, length);
	return RECORD_WORDS(length + 1);
}

static uint64_t *append(uint64_t *words, struct record_piece piece)
{
	if (piece.words)
		memcpy(words, piece.data, piece.words * sizeof(*words));
	return words + piece.words;
}

size_t record_join(const struct record *record, uint64_t *words)
{
	struct record_piece head = { &record->head, RECORD_WORDS(sizeof(record->head)) };
	uint64_t *end = append(append(words, head), record->track);

	for (size_t i = 0; i < RECORD_MAX_GROUPS; i++)
		end = append(append(end, record->groups[i].names), record->groups[i].values);
	return (size_t)(end - words);
}

static bool take_bytes(struct parser *parser, void *out, size_t bytes)
{
	if (parser->bytes - parser->at < bytes)
		return false;
	memcpy(out, parser->start + parser->at, bytes);
	parser->at += bytes;
	return true;
}

static const char *take_text(struct parser *parser, size_t max_bytes)
{
	const char *text = parser->start + parser->at;
	size_t left = parser->bytes - parser->at;
	const char *end = memchr(text, '\0', left < max_bytes ? left : max_bytes);

	if (!end)
		return nullptr;
	parser->at += (size_t)(end - text) + 1;
	return text;
}

static void skip_padding(struct parser *parser)
{
	parser->at = RECORD_WORDS(parser->at) * sizeof(uint64_t);
}

static bool take_value(struct parser *parser, struct event_argument *argument)
{
	switch (*argument->name++) {
	case 'i':
		argument->type = EVENT_INT;
		break;
	case 'u':
		argument->type = EVENT_UINT;
		break;
	case 'd':
		argument->type = EVENT_DOUBLE;
		break;
	case 's':
		argument->type = EVENT_STRING;
		argument->as_string = take_text(parser, RECORD_STRING_BYTES);
		skip_padding(parser);
		return argument->as_string != nullptr;
	default:
		return false;
	}
	return take_bytes(parser, &argument->as_uint, sizeof(argument->as_uint));
}

static bool take_group(struct parser *parser, struct event *event, struct event_argument *arguments)
{
	size_t first = event->argument_count;

	event->name = take_text(parser, GPURING_TRACE_NAME_BYTES);
	if (!event->name || !event->name[0])
		return false;
	for (;;) {
		const char *name = take_text(parser, 1 + GPURING_TRACE_NAME_BYTES);

		if (name && !name[0])
			break;
		if (!name || !name[1] || event->argument_count == GPURING_TRACE_MAX_ARGUMENTS)
			return false;
		arguments[event->argument_count++].name = name;
	}
	skip_padding(parser);
	for (size_t i = first; i < event->argument_count; i++)
		if (!take_value(parser, &arguments[i]))
			return false;
	return true;
}

/* Summaries add up the arguments of frames and losses, and only the kernel speaks for threads. */
static bool suits_its_kind(const struct event *event)
{
	bool all_counts = event->argument_count > 0;

	for (size_t i = 0; i < event->argument_count; i++)
		all_counts &= event->arguments[i].type == EVENT_UINT;
	switch (event->kind) {
	case EVENT_SLICE:
		return true;
	case EVENT_INSTANT:
		return !event->dur_ns;
	case EVENT_FRAME:
		return all_counts;
	case EVENT_LOSS:
		return all_counts && !event->dur_ns && !strcmp(event->arguments[0].name, "count");
	default:
		return false;
	}
}

bool record_decode(const uint64_t *words, size_t count, struct event *event,
		   struct event_argument *arguments)
{
	struct parser parser = { .start = (const char *)words, .bytes = count * sizeof(*words) };
	struct record_head head;

	if (!take_bytes(&parser, &head, sizeof(head)) || head.kind > EVENT_LOSS)
		return false;
	event->kind = head.kind;
	event->ts_ns = head.ts_ns;
	event->dur_ns = head.dur_ns;
	event->submission_id = head.submission_id;
	event->arguments = arguments;
	event->argument_count = 0;
	event->track = take_text(&parser, GPURING_TRACE_NAME_BYTES);
	skip_padding(&parser);
	if (!event->track || !take_group(&parser, event, arguments))
		return false;
	if (parser.at < parser.bytes && !take_group(&parser, event, arguments))
		return false;
	return parser.at == parser.bytes && suits_its_kind(event);
}
