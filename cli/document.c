#include "cli/document.h"

#include "base/text.h"
#include "exporter/json/encode.h"

#include <math.h>

#define LONGEST_TEXT 1024

static void put_string(FILE *out, const char *text)
{
	char bounded[LONGEST_TEXT];
	char encoded[JSON_STRING_BYTES(LONGEST_TEXT)];

	text_copy(bounded, sizeof(bounded), text);
	fwrite(encoded, 1, (size_t)(json_put_string(encoded, bounded) - encoded), out);
}

static void begin_value(struct document *document, const char *key)
{
	if (document->after_value)
		fputc(',', document->out);
	document->after_value = true;
	if (!key)
		return;
	put_string(document->out, key);
	fputc(':', document->out);
}

void document_open(struct document *document, const char *key, char bracket)
{
	begin_value(document, key);
	fputc(bracket, document->out);
	document->depth++;
	document->after_value = false;
}

void document_close(struct document *document, char bracket)
{
	fputc(bracket, document->out);
	document->after_value = true;
	if (--document->depth == 0)
		fputc('\n', document->out);
}

void document_text(struct document *document, const char *key, const char *text)
{
	if (!*text)
		return;
	begin_value(document, key);
	put_string(document->out, text);
}

void document_number(struct document *document, const char *key, double number)
{
	char encoded[JSON_NUMBER_BYTES];

	if (!isfinite(number))
		return;
	begin_value(document, key);
	fwrite(encoded, 1, (size_t)(json_put_exact(encoded, number) - encoded), document->out);
}

void document_bool(struct document *document, const char *key, bool value)
{
	begin_value(document, key);
	fputs(value ? "true" : "false", document->out);
}
