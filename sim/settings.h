/* The `key=value` part of a spec. */
#pragma once

#include "sim/workloads.h"

/* One GPU, and what only matters while its board is being made. */
struct setup {
	struct sim_board *board;
	struct sim_gpu *gpu;
	const struct workload *workload; /* NULL unless asked for */
	bool clients;
	const char *group; /* what `reserve` applies to; NULL for all */
};

enum settings_pass {
	SETTINGS_DESIGN,  /* only those that shape a new board */
	SETTINGS_START,	  /* only the others */
	SETTINGS_RUNNING, /* the others again; one that shapes a board is an error */
};

/* `settings` is separated by commas. Logs what is wrong, and returns -EINVAL. Needs the lock. */
int settings_apply(struct setup *setup, const char *settings, enum settings_pass pass);

/* `drivers` has a bit for each enum sim_driver. */
bool board_has_driver(const struct sim_state *state, uint32_t drivers);

/* For messages that say what would have been right. */
struct name_list {
	char text[640];
};

void name_list_add(struct name_list *list, const char *name);
