#pragma once

#include "sim/model/state.h"

/* What the model did on one GPU, as one JSON object on standard output. Takes the lock. */
void truth_print(struct sim_board *board, uint32_t index);
