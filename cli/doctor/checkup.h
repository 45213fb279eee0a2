/* The findings of `gpuring doctor`, shown as they are made. */
#pragma once

#include "cli/identity.h"

enum health {
	HEALTH_OK,
	HEALTH_PARTIAL, /* works, but with something missing */
	HEALTH_ABSENT,	/* not on this machine, which is no fault */
	HEALTH_FAILED,
};

/* Starts out zeroed. */
struct checkup {
	struct document document; /* has `out` only with --json */
	bool in_section;
	unsigned readable; /* feeds that gave data */
	unsigned failures;
};

/* Each ends the section before it. */
void checkup_begin_system(struct checkup *checkup, const char *title);
void checkup_begin_gpu(struct checkup *checkup, const struct gpuring_gpu *gpu);

/* `fix` is "" if there is none, or if `detail` holds it. */
void checkup_add(struct checkup *checkup, const char *subject, enum health health,
		 const char *detail, const char *fix);

void checkup_begin(struct checkup *checkup);
void checkup_end(struct checkup *checkup);

/* Tries each feed of a sampler's GPU. */
void check_gpu(struct checkup *checkup, const struct gpuring_gpu *gpu);

/* With no sampler to ask: what the drivers would offer one. Returns the number of GPUs. */
size_t check_gpus_directly(struct checkup *checkup);

void check_no_gpu(struct checkup *checkup);
void check_traced(struct checkup *checkup);
void check_perf_event(struct checkup *checkup);
