#include "drivers/panfrost/dump.h"

#include "base/array.h"

#include <string.h>

#define ENABLE_MASK_WORD 2
#define ENABLE_MASK_BITS 0xffffU

enum {
	V4_CORES = 4,
	V4_TILER = 4,
	V4_L2 = 5,
	V4_JOB_MANAGER = 7,
	V4_GROUP_BLOCKS = 8
};
enum {
	V5_JOB_MANAGER,
	V5_TILER,
	V5_FIRST_L2
};

static void add_block(struct dump_layout *layout, enum mali_block kind, uint32_t position,
		      uint32_t number)
{
	layout->blocks[layout->block_count++] = (struct dump_block){
		.kind = kind, .offset = position * DUMP_BLOCK_WORDS, .number = number
	};
}

void dump_lay_out(struct dump_layout *layout, const struct mali_model *model,
		  const struct mali_params *params)
{
	bool v4 = model && model->v4_layout;
	uint64_t cores = params->shader_present;
	uint32_t slices = (uint32_t)(params->mem_features >> 8 & 15) + 1;
	uint32_t core_span = cores ? 64 - (uint32_t)__builtin_clzll(cores) : 0;
	uint32_t v4_blocks =
		V4_GROUP_BLOCKS * (uint32_t)__builtin_popcountll(params->l2_present | 1);

	/* Room for either layout, so that a wrong or missing table entry cannot overrun it. */
	*layout = (struct dump_layout){
		.words =
			(size_t)DUMP_BLOCK_WORDS * MAX(v4_blocks, V5_FIRST_L2 + slices + core_span),
		.slices = v4 ? 1 : slices,
	};
	/* panfrost powers only the first core group. */
	if (params->l2_present > 1)
		cores &= ~(params->l2_present - 1) & (params->l2_present - 2);

	add_block(layout, MALI_BLOCK_JOB_MANAGER, v4 ? V4_JOB_MANAGER : V5_JOB_MANAGER, 0);
	add_block(layout, MALI_BLOCK_TILER, v4 ? V4_TILER : V5_TILER, 0);
	for (uint32_t slice = 0; slice < layout->slices; slice++)
		add_block(layout, MALI_BLOCK_L2, (v4 ? V4_L2 : V5_FIRST_L2) + slice, slice);
	for (uint32_t bit = 0; bit < (v4 ? V4_CORES : core_span); bit++) {
		if (!(cores >> bit & 1))
			continue;
		add_block(layout, MALI_BLOCK_CORE, v4 ? bit : V5_FIRST_L2 + slices + bit, bit);
		layout->cores++;
	}
}

void dump_add_column(struct dump_columns *columns, uint32_t word)
{
	struct dump_run *last =
		columns->run_count ? &columns->runs[columns->run_count - 1] : nullptr;

	if (last && (uint32_t)(last->word + last->length) == word)
		last->length++;
	else
		columns->runs[columns->run_count++] = (struct dump_run){
			.word = (uint8_t)word, .length = 1, .column = (uint8_t)columns->count
		};
	columns->count++;
}

static bool has_data(const uint32_t *block)
{
	return block[ENABLE_MASK_WORD] & ENABLE_MASK_BITS;
}

static bool is_saturated(const struct dump_columns *columns, const uint32_t *block)
{
	for (uint32_t run = 0; run < columns->run_count; run++)
		for (uint32_t i = 0; i < columns->runs[run].length; i++)
			if (block[columns->runs[run].word + i] == UINT32_MAX)
				return true;
	return false;
}

/*
 * After a reset the kernel may hand back its last dump for ever. Equal counts prove that only while
 * jobs ran: on an idle GPU, the dumps' own few counts can repeat.
 */
static bool is_stale(const struct dump_layout *layout, const uint32_t *dump,
		     const uint32_t *previous)
{
	const uint32_t *manager = dump + layout->blocks[0].offset;
	uint32_t job_cycles = 0;

	for (uint32_t i = 0; i < layout->job_slot_count; i++)
		job_cycles |= manager[layout->job_slot_words[i]];
	if (!job_cycles)
		return false;
	for (uint32_t i = 0; i < layout->block_count; i++) {
		uint32_t start = layout->blocks[i].offset + DUMP_HEADER_WORDS;

		if (memcmp(dump + start, previous + start,
			   (DUMP_BLOCK_WORDS - DUMP_HEADER_WORDS) * sizeof(*dump)) != 0)
			return false;
	}
	return true;
}

enum dump_state dump_inspect(const struct dump_layout *layout, const uint32_t *dump,
			     const uint32_t *previous)
{
	uint32_t all_bits = 0;

	if (!has_data(dump + layout->blocks[0].offset) || is_stale(layout, dump, previous))
		return DUMP_UNCONFIGURED;
	for (uint32_t i = 0; i < layout->block_count; i++) {
		const uint32_t *block = dump + layout->blocks[i].offset;
		uint32_t bits = 0;

		if (!has_data(block))
			continue;
		for (uint32_t word = DUMP_HEADER_WORDS; word < DUMP_BLOCK_WORDS; word++)
			bits |= block[word];
		if (bits == UINT32_MAX &&
		    is_saturated(&layout->columns[layout->blocks[i].kind], block))
			return DUMP_SATURATED;
		all_bits |= bits;
	}
	return all_bits ? DUMP_COUNTED : DUMP_IDLE;
}

static void add_runs(const struct dump_columns *columns, const uint32_t *block, uint64_t *totals)
{
	for (uint32_t run = 0; run < columns->run_count; run++) {
		const uint32_t *restrict from = block + columns->runs[run].word;
		uint64_t *restrict to = totals + columns->runs[run].column;
		size_t length = columns->runs[run].length;

		for (size_t i = 0; i < length; i++)
			to[i] += from[i];
	}
}

void dump_accumulate(const struct dump_layout *layout, const uint32_t *dump, uint64_t *totals,
		     uint64_t *per_core)
{
	for (uint32_t i = 0; i < layout->block_count; i++) {
		const struct dump_block *block = &layout->blocks[i];
		const struct dump_columns *columns = &layout->columns[block->kind];

		if (!has_data(dump + block->offset))
			continue;
		add_runs(columns, dump + block->offset, totals + columns->first);
		if (per_core && block->kind >= MALI_BLOCK_L2)
			add_runs(columns, dump + block->offset, per_core + block->cores_column);
	}
}

uint32_t dump_active_cycles(const struct dump_layout *layout, const uint32_t *dump)
{
	return dump[layout->blocks[0].offset + layout->active_word];
}
