/* The terminal of `top`: text, graphs and bars that suit what it can show. */
#pragma once

#include "cli/top/monitor.h"

enum ink {
	INK_PLAIN,
	INK_BOLD,
	INK_DIM,
	INK_BAND, /* title and heading rows */
	INK_GREEN,
	INK_CYAN,
	INK_YELLOW,
	INK_MAGENTA,
	INK_ALARM,
};

struct area {
	int top;
	int left;
	int height;
	int width;
};

/* Logs why it fails. */
bool screen_open(void);
void screen_close(void);

/* Clears the picture and gives its size; screen_show() then sends only what changed. */
struct area screen_begin(void);
void screen_show(void);

bool screen_has_unicode(void);

/* Writes on the first row of `area` as much as fits, and takes that from its left. */
[[gnu::format(printf, 3, 4)]]
void screen_print(struct area *area, enum ink ink, const char *format, ...);

/* Makes the first row a band, to be written on with INK_BAND. */
void screen_band(struct area area);

/* Wraps text into rows taken from the top of `area`. */
void screen_wrap(struct area *area, enum ink ink, const char *text);

/* Cuts rows off the top, as many as there are. */
struct area area_take_rows(struct area *area, int count);

/* The left (0) or right (1) half, with a margin. */
struct area area_half(struct area area, int side);

/* The newest value is at the right. */
void screen_graph(struct area area, enum ink ink, const struct history *history, double low,
		  double high);
void screen_bar(struct area *area, int width, double percent);
