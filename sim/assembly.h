/* From a spec to a board's state and files. */
#pragma once

#include "sim/model/state.h"

/* Fills a board that has no GPU yet. A wrong spec is logged, and is -EINVAL. */
int assembly_build(struct sim_board *board, const char *spec);

/* Adds or removes the files that come with a GPU's driver, to match `bound`. */
int assembly_follow_binding(const struct sim_board *board, uint32_t index);
