#include "cli/top/screen.h"

#include "base/array.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/style.h"

#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#define CELL_STEPS 8
#define HIGH_PERCENT 85

static const struct {
	attr_t attributes;
	short colour; /* or -1 */
} inks[] = {
	[INK_PLAIN] = { A_NORMAL, -1 },
	[INK_BOLD] = { A_BOLD, -1 },
	[INK_DIM] = { A_DIM, -1 },
	[INK_BAND] = { A_REVERSE, -1 },
	[INK_GREEN] = { A_NORMAL, COLOR_GREEN },
	[INK_CYAN] = { A_NORMAL, COLOR_CYAN },
	[INK_YELLOW] = { A_NORMAL, COLOR_YELLOW },
	[INK_MAGENTA] = { A_NORMAL, COLOR_MAGENTA },
	[INK_ALARM] = { A_BOLD, COLOR_RED },
};

static SCREEN *terminal;
static bool unicode;
static bool coloured;

static void start_colours(void)
{
	coloured = style_wants_colour() && has_colors() && start_color() == OK;

	short background = coloured && use_default_colors() == OK ? -1 : COLOR_BLACK;
	for (size_t ink = 0; coloured && ink < ARRAY_SIZE(inks); ink++)
		if (inks[ink].colour >= 0)
			init_pair((short)ink, inks[ink].colour, background);
}

bool screen_open(void)
{
	const char *name = getenv("TERM");

	setlocale(LC_CTYPE, "");
	if (!name || !(terminal = newterm(nullptr, stdout, stdin))) {
		log_error("the terminal type '%s' is unknown; try TERM=vt100", name ? name : "");
		return false;
	}
	/* Serial terminals and the kernel's console have no eighth blocks, whatever the locale. */
	unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0 && !text_starts_with(name, "vt") &&
		  !text_starts_with(name, "linux");
	/* Until its first endwin(), ncurses makes a write() at every move of the cursor. */
	endwin();
	refresh();
	start_colours();
	cbreak();
	noecho();
	nodelay(stdscr, TRUE);
	keypad(stdscr, TRUE);
	curs_set(0);
	typeahead(-1); /* or each update polls the keyboard several times */
	return true;
}

void screen_close(void)
{
	endwin();
	delscreen(terminal);
}

bool screen_has_unicode(void)
{
	return unicode;
}

struct area screen_begin(void)
{
	erase();
	return (struct area){ .height = LINES, .width = COLS };
}

void screen_show(void)
{
	refresh();
}

static void choose(enum ink ink)
{
	attr_set(inks[ink].attributes, (short)(coloured && inks[ink].colour >= 0 ? ink : 0),
		 nullptr);
}

static void put(int row, int column, wchar_t character)
{
	mvaddnwstr(row, column, &character, 1);
}

void screen_print(struct area *area, enum ink ink, const char *format, ...)
{
	char line[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	choose(ink);

	const char *padding_end = line + strspn(line, " ");
	for (const char *text = line; *text && area->height > 0;) {
		uint32_t character = text_next(&text);
		int columns = wcwidth((wchar_t)character);

		if (text_is_control(character) || columns < 1 || (character > '~' && !unicode)) {
			character = '?';
			columns = 1;
		}
		if (columns > area->width)
			break;
		/* The picture starts out blank, and a band is filled before it is written on. */
		if (text > padding_end)
			put(area->top, area->left, (wchar_t)character);
		area->left += columns;
		area->width -= columns;
	}
}

void screen_band(struct area area)
{
	choose(INK_PLAIN);
	if (area.height > 0)
		mvhline(area.top, area.left, ' ' | inks[INK_BAND].attributes, area.width);
}

struct area area_take_rows(struct area *area, int count)
{
	struct area taken = *area;

	taken.height = MAX(MIN(count, area->height), 0);
	area->top += taken.height;
	area->height -= taken.height;
	return taken;
}

void screen_wrap(struct area *area, enum ink ink, const char *text)
{
	while (*text && area->height > 0 && area->width > 1) {
		struct area row = area_take_rows(area, 1);
		int room = row.width - 1;
		int length = style_fit_words(text, room);

		length = length ? length : (int)strnlen(text, (size_t)room);
		screen_print(&row, ink, " %.*s", length, text);
		text += length + (text[length] == ' ');
	}
}

static int steps_of(double share, int cells)
{
	return (int)lround(fmin(fmax(share, 0), 1) * cells * CELL_STEPS);
}

void screen_graph(struct area area, enum ink ink, const struct history *history, double low,
		  double high)
{
	const wchar_t *cells = unicode ? L" ▁▂▃▄▅▆▇█" : L" __..::##";

	for (int age = 0; area.height > 0 && age < area.width; age++) {
		double value = history_get(history, (size_t)age);
		int column = area.left + area.width - 1 - age;
		int row = area.top + area.height - 1;

		choose(isnan(value) ? INK_DIM : ink);
		if (isnan(value)) {
			put(row, column, unicode ? L'·' : '-');
			continue;
		}
		/* A measured zero still shows, unlike an unknown. */
		for (int steps = MAX(steps_of((value - low) / (high - low), area.height), 1);
		     steps > 0; steps -= CELL_STEPS)
			put(row--, column, cells[MIN(steps, CELL_STEPS)]);
	}
}

void screen_bar(struct area *area, int width, double percent)
{
	int filled =
		isnan(percent) ? 0 : (steps_of(percent / 100, width) + CELL_STEPS / 2) / CELL_STEPS;

	for (int i = 0; i < width; i++)
		if (i < filled)
			screen_print(area, percent >= HIGH_PERCENT ? INK_YELLOW : INK_GREEN, "%s",
				     unicode ? "■" : "#");
		else
			screen_print(area, INK_DIM, "%s", unicode ? "·" : ".");
}

struct area area_half(struct area area, int side)
{
	area.width /= 2;
	area.left += side * area.width + 1;
	area.width = MAX(area.width - 2 + side, 0);
	return area;
}
