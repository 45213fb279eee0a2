/* Which Mali has which counters and metrics. */
#pragma once

#include "catalog/catalog.h"

#define MALI_BLOCK_WORDS 64

enum mali_block {
	MALI_BLOCK_JOB_MANAGER,
	MALI_BLOCK_TILER,
	MALI_BLOCK_L2,
	MALI_BLOCK_CORE,
	MALI_BLOCK_COUNT,
};

struct mali_model {
	char name[12]; /* "Mali-G52" */
	bool v4_layout;
	uint32_t bit; /* its place in the tables' masks */
};

struct mali_counter {
	struct catalog_counter about;
	enum mali_block block;
	uint32_t word; /* within its block */
	uint32_t id;   /* in Perfetto: pps-producer's, else 256 + 64 * block + word */
	bool unconfirmed;
};

/* The model that a GET_PARAM product id names, or NULL. */
const struct mali_model *mali_find_model(uint32_t product_id);

/* The model at `position`, or NULL past the last. */
const struct mali_model *mali_get_model(size_t position);

/* The counter in a word of a block. False if the model has none there. */
bool mali_get_counter(const struct mali_model *model, enum mali_block block, uint32_t word,
		      struct mali_counter *counter);

/*
 * The model's metric at `position`; false past the last. Formulas use its counters, DT, the
 * constants CORES, SLICES and BUS_BYTES, and the driver's totals CLOCK_CYCLES and BUSY_NS.
 */
bool mali_get_metric(const struct mali_model *model, size_t position,
		     struct catalog_metric *metric);
