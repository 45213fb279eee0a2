/* Where each block lies in a counter dump, and adding the blocks up. */
#pragma once

#include "catalog/mali.h"

#define DUMP_BLOCK_WORDS 64
#define DUMP_HEADER_WORDS 4
#define DUMP_JOB_SLOTS 3
#define DUMP_MAX_BLOCKS (2 + 16 + 64)

struct mali_params {
	uint64_t product_id;
	uint64_t shader_present;
	uint64_t l2_present;
	uint64_t l2_features;
	uint64_t mem_features;
};

/* A block that holds data. */
struct dump_block {
	enum mali_block kind;
	uint32_t offset;       /* in words */
	uint32_t number;       /* the slice, or the core's bit in shader_present */
	uint32_t cores_column; /* its first in the cores feed */
};

/* Neighbouring words of a block, which go to neighbouring columns. */
struct dump_run {
	uint8_t word;
	uint8_t length;
	uint8_t column; /* from the block's first */
};

/* The counters of one kind of block. */
struct dump_columns {
	uint32_t first; /* in the counters feed */
	uint32_t count;
	uint32_t run_count;
	struct dump_run runs[DUMP_BLOCK_WORDS / 2];
};

struct dump_layout {
	size_t words; /* at least what the kernel writes */
	uint32_t cores;
	uint32_t slices;
	/* The job manager's words that count active cycles: the GPU's, then each job slot's. */
	uint32_t active_word;
	uint32_t job_slot_words[DUMP_JOB_SLOTS];
	uint32_t job_slot_count;
	uint32_t block_count;
	struct dump_block blocks[DUMP_MAX_BLOCKS]; /* the job manager first */
	struct dump_columns columns[MALI_BLOCK_COUNT];
};

/* `model` may be NULL for an unknown GPU. */
void dump_lay_out(struct dump_layout *layout, const struct mali_model *model,
		  const struct mali_params *params);

/* Gives the next column of a kind of block to a word, in rising order. */
void dump_add_column(struct dump_columns *columns, uint32_t word);

enum dump_state {
	DUMP_IDLE,
	DUMP_COUNTED,
	DUMP_UNCONFIGURED, /* the GPU has forgotten that it was counting */
	DUMP_SATURATED,
};

enum dump_state dump_inspect(const struct dump_layout *layout, const uint32_t *dump,
			     const uint32_t *previous);

/* `per_core` may be NULL. */
void dump_accumulate(const struct dump_layout *layout, const uint32_t *dump, uint64_t *totals,
		     uint64_t *per_core);

/* The cycles in which the GPU had work. */
uint32_t dump_active_cycles(const struct dump_layout *layout, const uint32_t *dump);
