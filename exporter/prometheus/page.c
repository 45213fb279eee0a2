#include "exporter/prometheus/page.h"

#include "base/array.h"
#include "base/text.h"
#include "exporter/json/encode.h"

#include <errno.h>
#include <stdlib.h>

struct page_line {
	char *text; /* NAME{LABELS} VALUE */
	const char *help;
	size_t name_length;
	size_t order;
};

/* Needs room for 2 * PAGE_LABEL_BYTES. */
static void escape(char *out, const char *text, const char *special)
{
	char printable[PAGE_LABEL_BYTES];

	text_printable(printable, sizeof(printable), text);
	for (const char *next = printable; *next; next++) {
		if (strchr(special, *next))
			*out++ = '\\';
		*out++ = *next;
	}
	*out = '\0';
}

void labels_add(struct labels *labels, const char *name, const char *value)
{
	char escaped[2 * PAGE_LABEL_BYTES];
	size_t used = strlen(labels->text);
	size_t room = sizeof(labels->text) - used;

	escape(escaped, value, "\\\"");
	if ((size_t)snprintf(labels->text + used, room, ",%s=\"%s\"", name, escaped) >= room)
		labels->text[used] = '\0';
}

void page_add(struct page *page, const char *family, const char *help, const struct labels *labels,
	      double value)
{
	struct page_line *lines = array_grow(page->lines, page->line_count, sizeof(*lines));
	struct page_line line = { .help = help,
				  .name_length = strlen("gpuring_") + strlen(family),
				  .order = page->line_count };
	char number[JSON_NUMBER_BYTES];

	*json_put_exact(number, value) = '\0';
	if (lines)
		page->lines = lines;
	if (!lines || asprintf(&line.text, "gpuring_%s%s%s%s %s", family, labels ? "{" : "",
			       labels ? labels->text + 1 : "", labels ? "}" : "", number) < 0)
		page->out_of_memory = true;
	else
		lines[page->line_count++] = line;
}

static int compare_names(const struct page_line *left, const struct page_line *right)
{
	int order = memcmp(left->text, right->text, MIN(left->name_length, right->name_length));

	return order ? order : (int)left->name_length - (int)right->name_length;
}

static int compare_lines(const void *first, const void *second)
{
	const struct page_line *left = first;
	const struct page_line *right = second;
	int order = compare_names(left, right);

	return order ? order : (int)left->order - (int)right->order;
}

static void print_heading(const struct page_line *line, FILE *stream)
{
	bool counter =
		text_starts_with(line->text + line->name_length - strlen("_total"), "_total");
	char help[2 * PAGE_LABEL_BYTES];

	escape(help, line->help, "\\");
	fprintf(stream, "# HELP %.*s %s\n# TYPE %.*s %s\n", (int)line->name_length, line->text,
		help, (int)line->name_length, line->text, counter ? "counter" : "gauge");
}

int page_print(struct page *page, FILE *stream)
{
	if (page->line_count)
		qsort(page->lines, page->line_count, sizeof(*page->lines), compare_lines);
	for (size_t i = 0; i < page->line_count; i++) {
		if (!i || compare_names(&page->lines[i - 1], &page->lines[i]))
			print_heading(&page->lines[i], stream);
		fprintf(stream, "%s\n", page->lines[i].text);
	}
	return page->out_of_memory ? -ENOMEM : 0;
}

void page_clear(struct page *page)
{
	while (page->line_count)
		free(page->lines[--page->line_count].text);
	free(page->lines);
	*page = (struct page){};
}
