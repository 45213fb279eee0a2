/* Turns the stream's bytes into measured intervals, idle time and gaps. Makes no system call. */
#pragma once

#include "drivers/msm/tally.h"

/* Readers are woken after a batch, so it must be under half of a ring. */
#define RECORDS_PER_BATCH 120

struct record {
	uint64_t ticks;
	uint32_t sequence;
	uint32_t unused;
	uint64_t values[TALLY_MAX_COUNTERS]; /* only the planned ones are there */
};

struct records {
	struct tally *tally;
	uint64_t period_ns;
	size_t record_bytes;
	/* Fetched and not yet used. Only the caller adds to them. */
	char *buffer;
	size_t held_bytes;

	struct record previous;
	bool has_previous;
	bool placed;		  /* its time is known. If not, `offset_ns` gives the earliest */
	bool slept;		  /* the GPU was seen asleep after `previous` */
	bool waking;		  /* `previous` is the first after a sleep, and is unpublished */
	bool cleared;		  /* and that sleep cleared the hardware's totals */
	enum gpuring_cause doubt; /* why silence from now on need not mean idleness */
	uint64_t overflowed_ns;	  /* when the FIFO was last found full */
	uint64_t offset_ns;	  /* CLOCK_BOOTTIME less the GPU's time, modulo 2^64 */
};

/* What the kernel said just after a fetch. */
struct records_news {
	uint64_t now_ns;
	bool overflowed; /* the FIFO was full, so later records were dropped */
	bool suspended;	 /* since it was last asked */
	bool faulted;
	bool anchored; /* `offset_ns` is fresh, and holds for the records after the last break */
	uint64_t offset_ns;
};

/* For a new stream of the tally's plan, whose bytes will be put in `buffer`. */
void records_begin(struct records *records, struct tally *tally, uint64_t period_ns, char *buffer);

size_t records_size(const struct tally *tally);

/* Takes the first record held as the baseline, with no interval before it. Returns its time. */
uint64_t records_take_baseline(struct records *records, const struct records_news *news);

/* The GPU's time in the last record held. There must be one. */
uint64_t records_newest_ticks(const struct records *records);

/* One past the position of the last held record that does not continue a placed one; or 0. */
size_t records_find_break(const struct records *records);

/* Publishes every whole record held. `last_break` is from records_find_break(). */
void records_publish(struct records *records, size_t last_break, const struct records_news *news);

/* The GPU is asleep at `now_ns`, and no record is waiting. */
void records_publish_sleep(struct records *records, uint64_t now_ns);
