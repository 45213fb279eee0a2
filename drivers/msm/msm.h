/* What the parts of the Adreno source share. */
#pragma once

#include "drivers/msm/records.h"

struct msm;

/* A way to read the counters. Errors are negative errnos. */
struct msm_path {
	uint64_t min_period_ns;
	uint64_t max_period_ns;
	/* Lowers the tally's free slots to what this path can have now. */
	void (*limit_slots)(struct msm *msm);
	/* Programs the tally's plan, and moves `baseline_ns` to the first reading, if one comes. */
	int (*start)(struct msm *msm);
	int (*sample)(struct msm *msm);
	/* Undoes start(), whether or not that succeeded. */
	void (*stop)(struct msm *msm);
};

/* The kernel's counts of the events that clear the hardware's totals. */
struct msm_upsets {
	uint64_t suspends;
	uint64_t faults;
};

struct msm_stream {
	int fd;
	int power_fd;
	size_t fifo_bytes;
	uint64_t anchored_ns;
	bool owes_record; /* the GPU has been awake and silent */
	struct msm_upsets upsets;
	struct records records;
};

/* What the GPU writes for one sample of the submit path. */
struct msm_reading {
	uint64_t opening_ticks;
	uint64_t closing_ticks;
	uint64_t values[TALLY_MAX_COUNTERS];
};

struct msm_buffer {
	void *map;
	uint64_t address;
	uint32_t handle;
};

struct msm_submit {
	uint32_t queue;
	struct msm_buffer commands;
	struct msm_buffer results;
	uint32_t command_bytes;
	struct msm_reading previous;
	struct msm_upsets upsets; /* from before `previous` was submitted, or after its reset */
	bool has_previous;
};

struct msm {
	struct source *source;
	const struct msm_path *path;
	struct adreno_chip chip;
	int node_fd; /* open only while counting; SYSPROF ends with it */
	uint64_t period_ns;
	uint64_t wanted_period_ns;
	bool countable_waits;
	uint64_t baseline_ns; /* where the present plan's counting began */
	uint64_t changed_ns;  /* when counting was last interrupted for a new plan or period */
	struct tally tally;
	struct msm_stream stream;
	struct msm_submit submit;
};

extern const struct msm_path msm_stream_path;
extern const struct msm_path msm_submit_path;

int msm_read_upsets(const struct msm *msm, struct msm_upsets *upsets);

/* Describes the counters feed, and lists the countables that its metrics use in the tally. */
void msm_add_fields(struct tally *tally, const struct adreno_chip *chip, uint64_t top_clock_hz);

#define MSM_MAX_COMMAND_WORDS (16 + 6 * TALLY_MAX_COUNTERS)

/* Writes the commands that fill a struct msm_reading at `address`. Returns their size in bytes. */
uint32_t msm_write_commands(const struct tally *tally, uint64_t address, uint32_t *words);
