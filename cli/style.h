/* Text for people: colour where it is wanted, and nothing that a terminal would act on. */
#pragma once

#include <stdio.h>

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_DIM,
	STYLE_GOOD,
	STYLE_WARNING,
	STYLE_BAD,
};

/* False under NO_COLOR. */
bool style_wants_colour(void);

/* Whether `out` is a terminal that knows escape sequences. */
bool style_is_terminal(FILE *out);

/* Control characters become '?', except a newline that ends `format`. Returns the bytes shown. */
[[gnu::format(printf, 3, 4)]]
int style_print(FILE *out, enum style style, const char *format, ...);

/* The length of as many whole words as fit in `room` bytes, which may be none. */
int style_fit_words(const char *text, int room);

/* Ends the line with `text`, which starts at column `indent` and wraps to it on a terminal. */
void style_wrap(FILE *out, enum style style, int indent, const char *text);

/*
 * Call it straight after printing, while errno still holds the cause. False if text was lost, which
 * is logged. A closed pipe is no loss: that is how `| head` says that it has had enough.
 */
bool style_flush(FILE *out, const char *name);

/* A blank line, then a bold one. */
#define style_heading(out, ...)                                                                    \
	(fputc('\n', out), style_print(out, STYLE_BOLD, __VA_ARGS__), fputc('\n', out))
