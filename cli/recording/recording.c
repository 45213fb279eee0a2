#include "cli/recording/recording.h"

#include "base/array.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/recording/decoder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define READ_BYTES ((size_t)128 << 10)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MARK_BYTES (sizeof(BYTE_ORDER_MARK) - 1)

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
	return NULL;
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
	    !memcmp(text, BYTE_ORDER_MARK, MARK_BYTES)) {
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

static bool take_lines(struct decoder *decoder, FILE *file, char *buffer)
{
	size_t held = 0;
	size_t fresh;

	while ((fresh = fread(buffer + held, 1, MIN(READ_BYTES, RECORDING_MAX_LINE_BYTES - held),
			      file))) {
		char *start = buffer;
		char *end = buffer + held + fresh;
		const char *problem;

		*end = '\0';
		if (!decoder->line_number && !held &&
		    (problem = name_other_format(buffer, fresh))) {
			log_error("%s: %s", decoder->name, problem);
			return false;
		}
		for (char *newline; (newline = memchr(start, '\n', (size_t)(end - start)));
		     start = newline + 1)
			if (!take_line(decoder, start, (size_t)(newline - start), true))
				return false;
		held = (size_t)(end - start);
		memmove(buffer, start, held);
	}
	if (ferror(file)) {
		log_error("%s: %s", decoder->name, strerror(errno));
		return false;
	}
	if (held < RECORDING_MAX_LINE_BYTES)
		return take_line(decoder, buffer, held, false);
	decoder->line_number++;
	return decoder_fail(decoder, "the line is longer than the limit of %zu MiB",
			    RECORDING_MAX_LINE_BYTES >> 20);
}

struct summary *recording_read(FILE *file, const char *name)
{
	struct decoder *decoder = decoder_open(name);
	char *buffer = malloc(RECORDING_MAX_LINE_BYTES + 1);
	struct summary *summary = NULL;

	if (!decoder || !buffer)
		log_error("%s: %s", name, strerror(ENOMEM));
	else if (take_lines(decoder, file, buffer))
		summary = decoder_finish(decoder);
	decoder_close(decoder);
	free(buffer);
	return summary;
}
