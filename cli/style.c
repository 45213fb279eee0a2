#include "cli/style.h"

#include "base/log.h"
#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define LINE_BYTES 2048
#define NARROWEST_WRAP 20

static const char *const attributes[] = {
	[STYLE_BOLD] = "1",	  [STYLE_DIM] = "2",	[STYLE_GOOD] = "1;32",
	[STYLE_WARNING] = "1;33", [STYLE_BAD] = "1;31",
};

bool style_wants_colour(void)
{
	const char *refusal = getenv("NO_COLOR");

	return !refusal || !*refusal;
}

bool style_is_terminal(FILE *out)
{
	const char *terminal = getenv("TERM");

	return terminal && strcmp(terminal, "dumb") != 0 && isatty(fileno(out));
}

int style_print(FILE *out, enum style style, const char *format, ...)
{
	char raw[LINE_BYTES];
	char safe[LINE_BYTES];
	va_list arguments;
	bool ends_line = format[strlen(format) - 1] == '\n';

	va_start(arguments, format);
	int length = vsnprintf(raw, sizeof(raw), format, arguments);
	va_end(arguments);
	if (ends_line && length < LINE_BYTES)
		raw[length - 1] = '\0';
	text_printable(safe, sizeof(safe), raw);

	if (style != STYLE_PLAIN && style_wants_colour() && style_is_terminal(out))
		fprintf(out, "\033[%sm%s\033[m", attributes[style], safe);
	else
		fputs(safe, out);
	if (ends_line)
		fputc('\n', out);
	return (int)strlen(safe);
}

int style_fit_words(const char *text, int room)
{
	int length = (int)strlen(text);

	if (length <= room)
		return length;

	const char *space = memrchr(text, ' ', (size_t)room + 1);
	return space ? (int)(space - text) : 0;
}

void style_wrap(FILE *out, enum style style, int indent, const char *text)
{
	struct winsize window = {};

	ioctl(fileno(out), TIOCGWINSZ, &window);
	for (int room = window.ws_col - indent - 1; room >= NARROWEST_WRAP;) {
		int length = style_fit_words(text, room);

		length = length ? length : (int)strcspn(text, " ");
		if (!text[length])
			break;
		style_print(out, style, "%.*s\n", length, text);
		fprintf(out, "%*s", indent, "");
		text += length + 1;
	}
	style_print(out, style, "%s\n", text);
}

bool style_flush(FILE *out, const char *name)
{
	bool failed = (fflush(out) || ferror(out)) && errno != EPIPE;

	if (failed)
		log_error("cannot write to %s: %s", name, strerror(errno));
	clearerr(out);
	return !failed;
}
