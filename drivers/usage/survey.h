/* Finds out what a GPU's driver tells about its clients, and explains what it does not. */
#pragma once

#include "drivers/source.h"
#include "drivers/usage/ledger.h"

struct survey {
	struct fdinfo layout; /* the engines; each other member is FDINFO_ABSENT unless offered */
	bool absent_means_idle;
	bool time_stays_zero;
	bool reading_wakes;	/* its fdinfo and clock files power the GPU up */
	uint32_t profiling_bit; /* of the switch that turns busy time on; 0 if it needs none */
	struct kept_file profiling;
};

/* Opens the GPU's node once. `look` holds the clients of the moment. */
void survey_take(struct survey *survey, struct source *source, const struct look *look);

/* Whether the kernel is counting busy time now, as far as sysfs tells. */
bool survey_kernel_counts(struct survey *survey, const struct gpu *gpu);

/* Says in the notes and in `problem` why the profiling switch stays off, and the remedy. */
void survey_explain_switch(struct source *source, int error);
