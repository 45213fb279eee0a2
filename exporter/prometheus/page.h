/* Series in any order, printed family by family in Prometheus's text format. */
#pragma once

#include <stddef.h>
#include <stdio.h>

#define PAGE_NAME_BYTES 160
#define PAGE_LABEL_BYTES 256 /* of one value */

/* Labels as they are printed, each with a comma before it. */
struct labels {
	char text[8 * PAGE_LABEL_BYTES];
};

/* Starts zeroed. */
struct page {
	struct page_line *lines;
	size_t line_count;
	bool out_of_memory;
};

/* `value` may be any bytes. Those that are not printable UTF-8 become '?'. */
void labels_add(struct labels *labels, const char *name, const char *value);

/* `family` lacks the prefix "gpuring_", and is a counter if it ends in "_total". */
void page_add(struct page *page, const char *family, const char *help, const struct labels *labels,
	      double value);

/* Returns -ENOMEM if the page is incomplete. */
int page_print(struct page *page, FILE *stream);
void page_clear(struct page *page);
