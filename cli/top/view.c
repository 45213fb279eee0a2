#include "cli/top/view.h"

#include "base/array.h"
#include "base/duration.h"
#include "exporter/selection.h"

#include <stdio.h>

#define ROWS_PER_GRAPH_ROW 8
#define MAX_GRAPH_ROWS 8

static void draw_title(struct area row, const struct view *view)
{
	const struct gpuring_gpu *gpu = view->monitor.gpu;

	screen_band(row);
	screen_print(&row, INK_BAND, " gpuring top   GPU %u: %s (%s)%s   every %s", gpu->index,
		     gpu->model, gpu->driver, gpu->simulated ? "   SIMULATED" : "",
		     duration_format(view->monitor.period_ns).text);
}

static void draw_key(struct area *row, const char *key, const char *action)
{
	screen_print(row, INK_BOLD, " %s", key);
	screen_print(row, INK_PLAIN, " %s  ", action);
}

static void draw_keys(struct area row, const struct view *view)
{
	draw_key(&row, "q", "quit");
	draw_key(&row, "h", view->monitor.wants_metrics ? "hide metrics" : "hardware metrics");
	draw_key(&row, "s", "sort");
	draw_key(&row, "r", "reverse");
	if (view->gpu_count > 1)
		draw_key(&row, "g", "next GPU");
	draw_key(&row, "j/k", "scroll");
}

/* The first thing that is wrong, if any. */
static void draw_trouble(struct area *area, const struct monitor *monitor)
{
	char text[512] = "";

	for (enum gpuring_feed feed = 0; !*text && feed < GPURING_FEED_COUNT; feed++) {
		const struct gauge *gauge = &monitor->gauges[feed];
		const char *message = gauge->stream.reader
					      ? gpuring_reader_get_message(gauge->stream.reader)
					      : "";

		if (gauge->away)
			snprintf(text, sizeof(text), "Waiting for the sampler: %s", message);
		else if (gauge->in_gap && gauge->cause != GPURING_CAUSE_SAMPLER_RESTART)
			snprintf(text, sizeof(text), "Not measuring the %s (%s)%s%s",
				 selection_feed_name(feed), gpuring_cause_name(gauge->cause),
				 *message ? ": " : "", message);
	}
	screen_wrap(area, INK_ALARM,
		    !*text && monitor->stale ? "The sampler sends nothing." : text);
}

void view_draw(struct view *view)
{
	struct area area = screen_begin();
	int graph_rows = MIN(area.height / ROWS_PER_GRAPH_ROW, MAX_GRAPH_ROWS);

	draw_title(area_take_rows(&area, 1), view);
	if (area.height > 0) {
		area.height--;
		draw_keys((struct area){ area.top + area.height, 0, 1, area.width }, view);
	}
	draw_graphs(&area, &view->monitor, graph_rows);
	draw_engines(&area, &view->monitor);
	draw_trouble(&area, &view->monitor);
	if (view->monitor.wants_metrics)
		draw_metrics(&area, &view->monitor);
	draw_processes(&area, view);
	screen_show();
}
