#include "cli/recording/recording.h"

#include "base/array.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/recording/decoder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define READ_BYTES ((size_t)32 << 10)
#define MARK_BYTES (sizeof(TEXT_BYTE_ORDER_MARK) - 1)

/* What people hand over by mistake, by its first bytes. */
static const struct {
	const char *start;
	const char *problem;
} other_formats[] = {
	{ "\x1f\x8b", "it is compressed; try 'zcat FILE | gpuring report -'" },
	{ "\x28\xb5\x2f\xfd", "it is compressed; try 'zstdcat FILE | gpuring report -'" },
	{ "\xff\xfe", "it is in UTF-16; convert it with 'iconv -f UTF-16 -t UTF-8'" },
	{ "\xfe\xff", "it is in UTF-16; convert it with 'iconv -f UTF-16 -t UTF-8'" },
};

static const char *name_other_format(const char *start, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(other_formats); i++)
		if (text_starts_with(start, other_formats[i].start))
			return other_formats[i].problem;
	/* A trace's first tag happens to be a newline. */
	if (*start == '\n' && strlen(start) < length && start[strspn(start, " \t\r\n")] != '{')
		return "it looks like a Perfetto trace, which https://ui.perfetto.dev opens; for a "
		       "report, record with '-o NAME.jsonl'";
	return nullptr;
}

static bool is_blank(char character)
{
	return character == ' ' || character == '\t' || character == '\r';
}

/* `ended` is false for a last line without a newline. */
static bool take_line(struct decoder *decoder, char *text, size_t length, bool ended)
{
	const char *problem;

	decoder->line_number++;
	if (decoder->line_number == 1 && length >= MARK_BYTES &&
	    !memcmp(text, TEXT_BYTE_ORDER_MARK, MARK_BYTES)) {
		text += MARK_BYTES;
		length -= MARK_BYTES;
	}
	/* After a power cut, a file can end in zeros. */
	while (length && (is_blank(text[length - 1]) || (!ended && !text[length - 1])))
		length--;
	text[length] = '\0';
	if (!length)
		return true;

	enum line_result result = line_scan(decoder->line, text, length)
					  ? LINE_WHOLE
					  : line_parse(decoder->line, text, length, &problem);
	if (result == LINE_WHOLE)
		return decoder_take(decoder);
	if (result == LINE_DAMAGED || ended)
		return decoder_fail(decoder, "not a line of a recording: %s", problem);
	log_info("%s:%" PRIu64 ": the file is cut off in this line; reading up to the cut",
		 decoder->name, decoder->line_number);
	return true;
}

/* The start of a line that has not ended yet, then what was read after it, then a NUL. */
struct buffer {
	char *bytes;
	size_t capacity;
	size_t used;
};

/* Returns the bytes added: 0 at the end of the file or at the limit, -1 with errno set. */
static ptrdiff_t read_more(struct buffer *buffer, FILE *file)
{
	size_t wanted = MIN(READ_BYTES, RECORDING_MAX_LINE_BYTES - buffer->used);

	if (buffer->used + wanted >= buffer->capacity) {
		char *bytes = realloc(buffer->bytes, buffer->used + 2 * READ_BYTES);

		if (!bytes)
			return -1;
		buffer->bytes = bytes;
		buffer->capacity = buffer->used + 2 * READ_BYTES;
	}

	size_t added = fread(buffer->bytes + buffer->used, 1, wanted, file);
	buffer->used += added;
	buffer->bytes[buffer->used] = '\0';
	return ferror(file) ? -1 : (ptrdiff_t)added;
}

static bool take_ended_lines(struct decoder *decoder, struct buffer *buffer)
{
	char *start = buffer->bytes;
	char *end = start + buffer->used;
	const char *problem =
		decoder->line_number ? nullptr : name_other_format(start, buffer->used);

	if (problem) {
		log_error("%s: %s", decoder->name, problem);
		return false;
	}
	for (char *newline; (newline = memchr(start, '\n', (size_t)(end - start)));
	     start = newline + 1)
		if (!take_line(decoder, start, (size_t)(newline - start), true))
			return false;
	buffer->used = (size_t)(end - start);
	memmove(buffer->bytes, start, buffer->used);
	return true;
}

static bool take_file(struct decoder *decoder, FILE *file, struct buffer *buffer)
{
	ptrdiff_t added;

	while ((added = read_more(buffer, file)) > 0)
		if (!take_ended_lines(decoder, buffer))
			return false;
	if (added < 0) {
		log_error("%s: %s", decoder->name, strerror(errno));
		return false;
	}
	if (buffer->used < RECORDING_MAX_LINE_BYTES)
		return take_line(decoder, buffer->bytes, buffer->used, false);
	decoder->line_number++;
	return decoder_fail(decoder, "the line is longer than the limit of %zu MiB",
			    RECORDING_MAX_LINE_BYTES >> 20);
}

struct summary *recording_read(FILE *file, const char *name)
{
	struct decoder *decoder = decoder_open(name);
	struct buffer buffer = {};
	struct summary *summary = nullptr;

	if (!decoder)
		log_error("%s: %s", name, strerror(ENOMEM));
	else if (take_file(decoder, file, &buffer))
		summary = decoder_finish(decoder);
	decoder_close(decoder);
	free(buffer.bytes);
	return summary;
}
