/* Holds every interval that a reader hands out against what the model did meanwhile. */
#pragma once

#include "tests/faults/world.h"

struct sums {
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t measured_ns;
	uint64_t unmeasured_ns;
	uint64_t total;
};

/* One reader's account of the field audit_field() names. Starts zeroed but for `feed`. */
struct audit {
	enum gpuring_feed feed;
	struct sums sums;
	bool last_was_measured;
	double clients_total; /* of the rows of the present interval */
	double cgroups_total;
};

/* What all audits have seen, so that a run can show that it was not vacuous. */
extern struct audit_coverage {
	uint64_t exact_intervals; /* with work in them, and a single right answer */
	uint64_t lapped_intervals;
	uint32_t causes; /* a bit for each */
} audit_coverage;

/* Starts keeping the model's history, in a new world. */
void audit_watch_model(void);

/* A total of that feed, which this board's model can vouch for. */
const char *audit_field(enum gpuring_feed feed);

/* `value` is the field's in the sample. */
void audit_sample(struct audit *audit, const struct gpuring_sample *sample, double value);

/* Adds an interval, which must begin where the last one ended. */
void sums_add(struct sums *sums, uint64_t ts_ns, uint64_t dur_ns, uint64_t unmeasured_ns,
	      double value);
