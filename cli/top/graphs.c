/* Load, clock, temperature and memory, now and lately. */
#include "cli/top/view.h"

#include "cli/quantity.h"
#include "cli/style.h"
#include "exporter/selection.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define COOLEST_CELSIUS 20
#define HOTTEST_CELSIUS 100
#define MEMORY_HEADROOM 1.25

struct panel {
	const char *title;
	double value;
	const char *unit;
	double low;
	double high; /* NaN scales the graph to what it shows */
	char remark[96];
	enum ink ink;
	bool alarming;
};

static void append_state(struct panel *panel, const struct gauge *device, const char *name)
{
	int position = gauge_find(device, name);
	size_t used = strlen(panel->remark);
	char state[SELECTION_STATE_BYTES];

	if (position >= 0 &&
	    selection_name_state(device->stream.fields[position], device->values[position], state))
		snprintf(panel->remark + used, sizeof(panel->remark) - used, "%s%s",
			 used ? " " : "", state);
}

static struct panel describe_load(const struct monitor *monitor)
{
	const struct gauge *device = &monitor->gauges[GPURING_FEED_DEVICE];
	const struct gauge *counters = &monitor->gauges[GPURING_FEED_COUNTERS];
	struct panel panel = { .title = "Load", .ink = INK_GREEN, .unit = "percent", .high = 100 };

	panel.value = monitor->lacks_engines ? gauge_get(counters, "gpu_busy")
					     : gauge_get(device, "engine_busy");
	if (!monitor->lacks_engines)
		append_state(&panel, device, "power_state");
	else if (gauge_find(counters, "gpu_busy") >= 0)
		strcpy(panel.remark, "from the counters");
	else if (gpuring_gpu_find_field(monitor->gpu, GPURING_FEED_COUNTERS, "gpu_busy"))
		strcpy(panel.remark, "press h to measure it");
	else
		strcpy(panel.remark, "unavailable");
	return panel;
}

static struct panel describe_clock(const struct gauge *device)
{
	struct panel panel = { .title = "Clock",
			       .ink = INK_CYAN,
			       .value = gauge_get(device, "clock"),
			       .unit = "Hz",
			       .high = gauge_get(device, "clock_top") };
	double lowest_hz = gauge_get(device, "clock_min");
	double highest_hz = gauge_get(device, "clock_max");

	if (!isnan(lowest_hz) && !isnan(highest_hz))
		snprintf(panel.remark, sizeof(panel.remark), "%.0f-%.0f", lowest_hz / 1e6,
			 highest_hz / 1e6);
	append_state(&panel, device, "governor");
	if (gauge_find(device, "clock") < 0)
		strcpy(panel.remark, "unavailable");
	return panel;
}

static struct panel describe_temperature(const struct gauge *device)
{
	struct panel panel = { .title = "Temperature",
			       .ink = INK_YELLOW,
			       .value = gauge_get(device, "temperature"),
			       .unit = "celsius",
			       .low = COOLEST_CELSIUS,
			       .high = HOTTEST_CELSIUS,
			       .alarming = gauge_get(device, "throttled") > 0 };

	if (panel.alarming)
		strcpy(panel.remark, "THROTTLED");
	else if (gauge_find(device, "temperature") < 0)
		strcpy(panel.remark, "no sensor");
	return panel;
}

static struct panel describe_memory(const struct gauge *device)
{
	struct panel panel = { .title = "Memory",
			       .ink = INK_MAGENTA,
			       .value = gauge_get(device, "memory_resident"),
			       .unit = "bytes",
			       .high = NAN };

	snprintf(panel.remark, sizeof(panel.remark), "%s",
		 gauge_find(device, "memory_resident") < 0 ? "unavailable" : "resident");
	return panel;
}

static void draw_panel(struct area area, const struct panel *panel, const struct history *history)
{
	struct area title = area_take_rows(&area, 1);
	struct quantity value = quantity_scaled(panel->value, panel->unit);
	bool in_degrees = screen_has_unicode() && strcmp(value.unit, "C") == 0;
	double highest = 1;

	screen_print(&title, panel->ink, "%s ", panel->title);
	screen_print(&title, INK_BOLD, "%s%s ", in_degrees ? value.number : value.text,
		     in_degrees ? " °C" : "");
	/* Whole words only, since a number that is cut short reads as another. */
	screen_print(&title, panel->alarming ? INK_ALARM : INK_DIM, "%.*s",
		     style_fit_words(panel->remark, title.width), panel->remark);
	for (size_t age = 0; isnan(panel->high) && (int)age < area.width; age++)
		highest = fmax(highest, history_get(history, age));
	screen_graph(area, panel->ink, history, panel->low,
		     isnan(panel->high) ? highest * MEMORY_HEADROOM : panel->high);
}

void draw_graphs(struct area *area, const struct monitor *monitor, int graph_rows)
{
	const struct gauge *device = &monitor->gauges[GPURING_FEED_DEVICE];
	const struct panel panels[HISTORY_COUNT] = { describe_load(monitor), describe_clock(device),
						     describe_temperature(device),
						     describe_memory(device) };

	for (size_t i = 0; i < HISTORY_COUNT; i += 2) {
		struct area band = area_take_rows(area, 1 + graph_rows);

		draw_panel(area_half(band, 0), &panels[i], &monitor->histories[i]);
		draw_panel(area_half(band, 1), &panels[i + 1], &monitor->histories[i + 1]);
	}
}

void draw_engines(struct area *area, const struct monitor *monitor)
{
	const struct gauge *device = &monitor->gauges[GPURING_FEED_DEVICE];
	struct area row = area_take_rows(area, 1);

	if (monitor->lacks_engines) {
		if (monitor->gauges[GPURING_FEED_COUNTERS].stream.reader)
			screen_print(&row, INK_DIM,
				     " The kernel gives no engine times, so the load is gpu_busy, "
				     "from the counters.");
		return;
	}
	screen_print(&row, INK_DIM, " Load is the busiest of:");
	for (const struct engine *engine = device->engines;
	     engine < device->engines + device->engine_count; engine++) {
		struct quantity busy = quantity_scaled(device->values[engine->position], "percent");

		if (snprintf(nullptr, 0, "  %s %s", engine->name, busy.text) > row.width)
			break;
		screen_print(&row, INK_PLAIN, "  %s ", engine->name);
		screen_print(&row, INK_BOLD, "%s", busy.text);
	}
}
