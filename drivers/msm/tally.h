/* Which countables get which slots, and the totals that their readings add up to. */
#pragma once

#include "catalog/adreno.h"
#include "drivers/source.h"

#define TALLY_MAX_LISTED 72
#define TALLY_MAX_COUNTERS (TALLY_MAX_LISTED + SOURCE_MAX_COUNTABLES)

/* The first columns of the feed. The listed countables follow, then those added by name. */
enum tally_column {
	TALLY_BUSY_NS,
	TALLY_CLOCK,
	TALLY_BUSY,
};

struct tally_counter {
	uint64_t total;
	uint32_t users; /* 1 for ever on a listed one */
	uint8_t group;
	uint8_t selector;
	bool counted;
};

struct tally {
	struct source *source;
	enum adreno_generation generation;
	uint32_t listed_end;
	uint32_t column_count;
	struct tally_counter counters[TALLY_MAX_COUNTERS]; /* by column */
	uint8_t free_slots[ADRENO_MAX_GROUPS];

	/* The plan: a reading has one value for each of these columns, group by group. */
	uint8_t columns[TALLY_MAX_COUNTERS];
	uint32_t planned_count;
	uint8_t planned_in_group[ADRENO_MAX_GROUPS];
	uint32_t clock_position;
	uint32_t busy_position;

	uint64_t published_ns;
};

/* Supposes that no other program holds a slot. */
void tally_free_all_slots(struct tally *tally);

/* Gives the free slots to the countables in use, in the order of their columns. */
void tally_plan(struct tally *tally);

/* Whether a countable in use has no slot. */
bool tally_is_short(const struct tally *tally);

/* Returns the countable's column, or -ENOSPC with the source's problem set. */
int tally_reserve(struct tally *tally, const struct adreno_countable *countable);

/* Whether a reading can follow another: hardware totals only fall when they are cleared. */
bool tally_follows(const struct tally *tally, const uint64_t *before, const uint64_t *after);

/* Adds what was counted between two readings. Returns the share of that time with work. */
double tally_add(struct tally *tally, const uint64_t *before, const uint64_t *after,
		 uint64_t elapsed_ns);

/* The same for busy time alone. */
double tally_add_busy(struct tally *tally, const uint64_t *before, const uint64_t *after,
		      uint64_t elapsed_ns);

/*
 * Writes the totals into the feed. Those from column `end` on show as unknown, and so they are for
 * any window that spans this moment.
 */
void tally_show(struct tally *tally, uint32_t end);

/* Publishes the time up to `ts_ns`, or a moment if that has passed: a gap if there is a cause. */
void tally_publish(struct tally *tally, uint64_t ts_ns, enum gpuring_cause cause);
