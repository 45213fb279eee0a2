/* Each process's use of one GPU, summed over its DRM clients. */
#pragma once

#include "cli/summary/summary.h"

/* False if memory runs out. */
bool processes_add_client(struct summary_gpu *gpu, const struct gpuring_sample *sample);

/* Works out their shares, and sorts by them. */
void processes_settle(struct summary_gpu *gpu, uint64_t run_ns);
