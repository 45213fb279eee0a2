/* What `top` shows. Each part takes the rows that it uses from the top of the area. */
#pragma once

#include "cli/top/screen.h"

enum sort_order {
	SORT_BUSY,
	SORT_MEMORY,
	SORT_PID,
	SORT_NAME,
	SORT_COUNT,
};

struct view {
	struct monitor monitor;
	size_t gpu_count;
	enum sort_order order;
	bool reversed;
	size_t scroll;
};

void view_draw(struct view *view);

void draw_graphs(struct area *area, const struct monitor *monitor, int graph_rows);
void draw_engines(struct area *area, const struct monitor *monitor);
void draw_metrics(struct area *area, const struct monitor *monitor);
void draw_processes(struct area *area, struct view *view);
