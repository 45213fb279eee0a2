/* One feed of one GPU, summed over a whole run. Its memory does not grow with the run. */
#pragma once

#include "ring/gpuring.h"

#define SERIES_NAME_BYTES 96
#define SERIES_MAX_FIELDS 8192
#define SERIES_MAX_STATES 16

struct series_states {
	size_t count;
	char names[SERIES_MAX_STATES][32];
	double held_ns[SERIES_MAX_STATES];
};

struct series_field {
	char name[SERIES_NAME_BYTES];
	char unit[24];
	char group[16];
	size_t name_length;
	enum gpuring_kind kind;
	bool hidden; /* only a metric's input */
	char *formula_text;
	struct formula *formula; /* NULL for a metric whose inputs were not recorded */
	struct series_states *states;

	double sum; /* a total's increases; for the rest, value times nanoseconds */
	double known_ns;
	double lowest;
	double highest;

	/* After series_settle(): the total, the mean, or the formula over the sums; else NaN. */
	double value;
	const char *state; /* the one held longest, or NULL */
	bool scant;	   /* it, or an input, was unknown for most of the run */
};

/* Starts out zeroed. */
struct series {
	struct series_field *fields;
	size_t field_count;
	double *inputs; /* DT, then a value for each field */
	uint64_t samples;
	uint64_t first_ns;
	uint64_t last_ns;
	uint64_t measured_ns;
	uint64_t suspended_ns; /* of the unmeasured time: nothing ran, so nothing was missed */
	uint64_t missed_ticks;
	char causes[96]; /* of the unmeasured time, as many as fit */
};

/* Copies the field. Returns its position, -E2BIG, -ENAMETOOLONG or -ENOMEM. */
int series_add_field(struct series *series, const struct gpuring_field *field, bool hidden);

/* Adds a value that was worked out elsewhere. Returns NULL if it is NaN, or cannot be added. */
struct series_field *series_add_result(struct series *series, const char *name, const char *unit,
				       double value);

/* Call it once the formulas' inputs have been added. */
void series_compile(struct series *series);

struct series_field *series_find(const struct series *series, const char *name);

/* The position of a state, which is added if it is new; NaN past the limit. */
double series_find_state(struct series_field *field, const char *name);

/* Takes the GPU's values, a gap, or the end of a tick of processes. */
void series_add(struct series *series, const struct gpuring_sample *sample, const char *cause);

uint64_t series_get_unmeasured_ns(const struct series *series);

/* Room for a value of each field. Fill in the totals, and series_derive() adds the metrics. */
double *series_get_values(const struct series *series);
void series_derive(const struct series *series, double duration_ns);

void series_settle(struct series *series);
void series_clear(struct series *series);
