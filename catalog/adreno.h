/* Which Adreno has which counter groups, countables and metrics. */
#pragma once

#include "catalog/catalog.h"

#define ADRENO_MAX_GROUPS 28
#define ADRENO_MAX_SLOTS 24  /* in one group */
#define ADRENO_SELECTORS 256 /* in one group, with holes */
#define ADRENO_NAME_BYTES 64
#define ADRENO_CLOCK_COUNTABLE "PERF_CP_ALWAYS_COUNT"

enum adreno_generation {
	ADRENO_UNKNOWN, /* has no groups and no metrics */
	ADRENO_A5XX,
	ADRENO_A6XX,
	ADRENO_A7XX,
	ADRENO_A8XX,
};

struct adreno_chip {
	uint32_t id;	/* without the speed bin */
	char model[24]; /* "Adreno 630", or "Adreno 0x06070000" for one in no table */
	enum adreno_generation generation;
	uint32_t cores; /* 0 if unknown */
	bool collapses; /* may cut the core's power between frames (IFPC) */
};

/* Slot n is chosen at select_register + n, and read as 64 bits at counter_register + 2 * n. */
struct adreno_group {
	char name[8]; /* the kernel's */
	uint8_t slot_count;
	uint8_t reserved_slots; /* the lowest ones, which are the kernel's own */
	uint16_t select_register;
	uint16_t counter_register;
	const char *symbols; /* read them with adreno_get_countable() */
};

/* Something that a slot of a group can count. */
struct adreno_countable {
	/* Its hardware symbol; in a group of the binning pipe, "BV_SP.PERF_SP_BUSY_CYCLES". */
	char name[ADRENO_NAME_BYTES];
	uint32_t group; /* a position for adreno_get_group() */
	uint32_t selector;
};

/* Takes the CHIP_ID parameter. */
struct adreno_chip adreno_identify(uint64_t chip_id);

/* The group at `position`, or NULL past the last. */
const struct adreno_group *adreno_get_group(enum adreno_generation generation, size_t position);

/* False if the group has no such selector. */
bool adreno_get_countable(enum adreno_generation generation, uint32_t group, uint32_t selector,
			  struct adreno_countable *countable);

/* By its name, or by GROUP.SYMBOL in any group. */
bool adreno_find_countable(enum adreno_generation generation, const char *name,
			   struct adreno_countable *countable);

/* The texts and Perfetto id of a countable that a metric uses; else false. */
bool adreno_describe(const char *name, struct catalog_counter *about, uint32_t *id);

/* The name of the countable that counts the core's busy cycles. */
const char *adreno_busy_countable(enum adreno_generation generation);

/*
 * The metric at `position`, most useful first; false past the last. Formulas use countables' names,
 * DT, the constants CORES and TOP_CLOCK_HZ, and the driver's total BUSY_NS.
 */
bool adreno_get_metric(enum adreno_generation generation, size_t position,
		       struct catalog_metric *metric);
