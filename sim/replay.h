/* Turns a bundle into a board. */
#pragma once

#include "sim/model/state.h"

struct json_object;

struct replay {
	struct json_object *bundle;
	struct json_object *gpus[SIM_GPU_MAX];
};

/* Adds the bundle's GPUs to a new state. Logs what is wrong with the file, and returns -EINVAL. */
int replay_open(struct replay *replay, const char *path, struct sim_state *state);

/* Replaces a started GPU's workload with the bundle's samples, which follow each other for ever. */
void replay_samples(const struct replay *replay, uint32_t index, struct sim_gpu *gpu);

void replay_close(struct replay *replay);
