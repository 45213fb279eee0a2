/* What runs on a simulated GPU. */
#pragma once

#include "sim/model/state.h"

struct workload {
	const char *name;
	const char *description;
	double fps;
	double load;	  /* the share of a frame that its jobs take at the top clock; may pass 1 */
	double variation; /* of the load, from frame to frame */
	double geometry;  /* the share of that spent on vertices */
	/* How near to their limits the units are while fragments are shaded, from 0 to 1. */
	double arithmetic;
	double texturing;
	double memory;
	double overdraw;
	bool lowest_clock;
	bool hot;
	bool noisy;
};

/* The workload at `position`, or NULL past the last. The first is the default. */
const struct workload *workloads_get(size_t position);

/* Sets the frames, clock and heat. The counters' rates are for rates.h. */
void workload_apply(const struct workload *workload, struct sim_gpu *gpu);
