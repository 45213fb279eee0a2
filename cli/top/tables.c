/* The hardware metrics and the processes. */
#include "cli/top/view.h"

#include "base/array.h"
#include "cli/quantity.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define METRIC_NAME_COLUMNS 18
#define PERCENT_COLUMNS 7
#define SHORTEST_BAR_COLUMNS 4
#define ENGINE_COLUMNS 13
#define OTHER_COLUMNS 50 /* pid, busy, memory and room for a name */

static void draw_metric(struct area cell, const struct gpuring_field *field, double value)
{
	struct quantity shown = quantity_scaled(value, field->unit);
	int name_columns =
		MAX(MIN(METRIC_NAME_COLUMNS, cell.width - (int)strlen(shown.text) - 1), 0);

	screen_print(&cell, INK_PLAIN, "%-*.*s ", name_columns, name_columns, field->name);
	if (strcmp(field->unit, "percent") == 0 &&
	    cell.width - PERCENT_COLUMNS >= SHORTEST_BAR_COLUMNS)
		screen_bar(&cell, cell.width - PERCENT_COLUMNS, value);
	screen_print(&cell, INK_BOLD, "%*s", cell.width, shown.text);
}

void draw_metrics(struct area *area, const struct monitor *monitor)
{
	const struct gauge *counters = &monitor->gauges[GPURING_FEED_COUNTERS];
	const struct gpuring_feed_info *info =
		gpuring_gpu_get_feed(monitor->gpu, GPURING_FEED_COUNTERS);
	struct area title = area_take_rows(area, 1);
	int count = (int)counters->stream.field_count;
	int row_count = (count + 1) / 2;
	struct area rows = area_take_rows(area, row_count);
	int shown = 0;

	screen_band(title);
	screen_print(&title, INK_BAND, " HARDWARE METRICS, device-wide%s",
		     info->intrusive ? "; reading them keeps the GPU awake" : "");
	if (row_count < 1) {
		screen_wrap(area, INK_DIM, info->note);
		return;
	}
	for (const char *const *name = monitor_metrics; *name; name++) {
		int position = gauge_find(counters, *name);

		if (position < 0)
			continue;

		struct area cell = area_half(rows, shown / row_count);
		area_take_rows(&cell, shown++ % row_count);
		draw_metric(cell, counters->stream.fields[position], counters->values[position]);
	}
}

static double get_sum(const struct view *view, const struct roster_entry *entry, const char *name)
{
	int position = gauge_find(&view->monitor.gauges[GPURING_FEED_PROCESSES], name);

	return position < 0 ? NAN : entry->sums[position];
}

static int compare_names(const void *left, const void *right)
{
	return strcasecmp((*(struct roster_entry *const *)left)->name,
			  (*(struct roster_entry *const *)right)->name);
}

static void sort_processes(struct view *view)
{
	struct roster *processes = &view->monitor.processes;

	for (size_t i = 0; i < processes->count; i++) {
		struct roster_entry *entry = processes->entries[i];

		entry->rank = view->order == SORT_BUSY	   ? get_sum(view, entry, "engine_busy")
			      : view->order == SORT_MEMORY ? get_sum(view, entry, "memory_resident")
							   : 0; /* ties go by pid */
	}
	roster_sort(processes);
	if (view->order == SORT_NAME)
		qsort(processes->entries, processes->count, sizeof(struct roster_entry *),
		      compare_names);
}

/* The heading's if `entry` is NULL. A lone engine would only repeat the column before it. */
static void draw_engine_cells(struct area *row, const struct view *view,
			      const struct roster_entry *entry, int room)
{
	const struct gauge *gauge = &view->monitor.gauges[GPURING_FEED_PROCESSES];
	int count = gauge->engine_count > 1 ? (int)gauge->engine_count : 0;

	for (int i = 0; i < MIN(count, room / ENGINE_COLUMNS); i++) {
		const struct engine *engine = &gauge->engines[i];

		if (entry)
			screen_print(
				row, INK_PLAIN, "%*s", ENGINE_COLUMNS,
				quantity_scaled(entry->sums[engine->position], "percent").text);
		else
			screen_print(row, INK_BAND, " %*.*s", ENGINE_COLUMNS - 1,
				     ENGINE_COLUMNS - 1, engine->name);
	}
}

static void draw_heading_cell(struct area *row, const struct view *view, enum sort_order order,
			      int width, const char *title)
{
	bool descending = (order == SORT_BUSY || order == SORT_MEMORY) != view->reversed;
	char text[16];

	snprintf(text, sizeof(text), "%s%s",
		 view->order != order ? ""
		 : descending	      ? "v "
				      : "^ ",
		 title);
	screen_print(row, INK_BAND, "%*s", width, text);
}

static void draw_heading(struct area row, const struct view *view)
{
	int room = row.width - OTHER_COLUMNS;

	screen_band(row);
	draw_heading_cell(&row, view, SORT_PID, 8, "PID");
	draw_heading_cell(&row, view, SORT_BUSY, 9, "BUSY");
	draw_engine_cells(&row, view, nullptr, room);
	draw_heading_cell(&row, view, SORT_MEMORY, 11, "MEMORY");
	screen_print(&row, INK_BAND, "  ");
	draw_heading_cell(&row, view, SORT_NAME, 0, "NAME");
}

static void draw_process(struct area row, const struct view *view, const struct roster_entry *entry)
{
	int room = row.width - OTHER_COLUMNS;

	screen_print(&row, INK_PLAIN, "%8d", entry->pid);
	screen_print(&row, INK_BOLD, "%9s",
		     quantity_scaled(get_sum(view, entry, "engine_busy"), "percent").text);
	draw_engine_cells(&row, view, entry, room);
	screen_print(&row, INK_PLAIN, "%11s  %s",
		     quantity_scaled(get_sum(view, entry, "memory_resident"), "bytes").text,
		     entry->name);
}

void draw_processes(struct area *area, struct view *view)
{
	const struct monitor *monitor = &view->monitor;
	const struct roster *processes = &monitor->processes;

	draw_heading(area_take_rows(area, 1), view);
	if (processes->count)
		sort_processes(view);
	view->scroll =
		MIN(view->scroll, processes->count - MIN(processes->count, (size_t)area->height));
	for (size_t i = view->scroll; i < processes->count && area->height > 0; i++)
		draw_process(area_take_rows(area, 1), view,
			     processes->entries[view->reversed ? processes->count - 1 - i : i]);
	screen_wrap(area, INK_DIM,
		    gpuring_gpu_get_feed(monitor->gpu, GPURING_FEED_PROCESSES)->note);
}
