/* The one JSON object that --json prints. A NULL key makes an array's element. */
#pragma once

#include <stdio.h>

struct document {
	FILE *out;
	unsigned depth;
	bool after_value;
};

/* `bracket` is '{' or '['. Closing the outermost one ends the line. */
void document_open(struct document *document, const char *key, char bracket);
void document_close(struct document *document, char bracket);

/* An empty text and a NaN are unknown, and so left out. */
void document_text(struct document *document, const char *key, const char *text);
void document_number(struct document *document, const char *key, double number);
void document_bool(struct document *document, const char *key, bool value);
