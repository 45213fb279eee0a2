#include "base/array.h"
#include "base/text.h"
#include "sim/rates.h"

/* Cores and slices differ by up to this share, so that mixing them up shows. */
#define IMBALANCE 0.03
#define FALLBACK_PRODUCT_ID 0x7002
#define FIRST_VALHALL_ID 0x9000

/* Sums over the whole GPU. Each model has only some of these symbols. */
static const struct rate_rule rules[] = {
	{ "GPU_ACTIVE", "1" },
	{ "IRQ_ACTIVE", "0.004" },
	{ "JS0_ACTIVE", "fragment" },
	{ "JS1_ACTIVE", "vertex" },
	{ "JS0_JOBS", "fragment / 3000000" },
	{ "JS1_JOBS", "vertex / 8000" },
	{ "TILER_ACTIVE", "0.86 * vertex" },

	{ "FRAG_ACTIVE", "0.96 * cores * fragment" },
	{ "COMPUTE_ACTIVE", "0.9 * cores * vertex" },
	{ "SHADER_CORE_ACTIVE", "FRAG_ACTIVE + COMPUTE_ACTIVE" },
	{ "FRAG_FPK_ACTIVE", "0.9 * FRAG_ACTIVE" },
	{ "EXEC_CORE_ACTIVE", "0.95 * SHADER_CORE_ACTIVE" },
	{ "TRIPIPE_ACTIVE", "EXEC_CORE_ACTIVE" },
	{ "EXEC_ACTIVE", "0.98 * EXEC_CORE_ACTIVE" },

	{ "FRAG_THREADS", "FRAG_ACTIVE / cost" },
	{ "FRAG_WARPS", "FRAG_THREADS / warp" },
	{ "JS0_TASKS", "FRAG_THREADS / overdraw / task_pixels" },
	{ "FRAG_PTILES", "FRAG_THREADS / overdraw / 256" },
	{ "FRAG_TRANS_ELIM", "0.12 * FRAG_PTILES" },
	{ "FRAG_QUADS_RAST", "FRAG_THREADS / 4 / 0.7" },
	{ "FRAG_QUADS_EZS_TEST", "0.93 * FRAG_QUADS_RAST" },
	{ "FRAG_QUADS_EZS_KILL", "0.22 * FRAG_QUADS_RAST" },
	{ "FRAG_LZS_TEST", "0.07 * FRAG_QUADS_RAST" },
	{ "FRAG_LZS_KILL", "0.02 * FRAG_QUADS_RAST" },
	{ "FRAG_THREADS_LZS_TEST", "4 * FRAG_LZS_TEST" },
	{ "FRAG_THREADS_LZS_KILL", "4 * FRAG_LZS_KILL" },

	{ "COMPUTE_THREADS", "COMPUTE_ACTIVE / 22" },
	{ "COMPUTE_WARPS", "COMPUTE_THREADS / warp" },
	{ "TRIANGLES", "COMPUTE_THREADS / 1.5" },
	{ "POINTS", "0" },
	{ "LINES", "0" },
	{ "PRIM_CULLED", "0.44 * TRIANGLES" },
	{ "PRIM_CLIPPED", "0.06 * TRIANGLES" },
	{ "PRIM_SAT_CULLED", "0.2 * geometry * TRIANGLES" },
	{ "PRIM_VISIBLE", "0.5 * TRIANGLES - PRIM_SAT_CULLED" },
	{ "FRONT_FACING", "0.52 * TRIANGLES" },
	{ "BACK_FACING", "0.48 * TRIANGLES" },
	{ "IDVS_POS_SHAD_REQ", "1.1 * TRIANGLES / 4" },

	{ "ARITH_WORDS", "arithmetic * EXEC_CORE_ACTIVE" },
	{ "EXEC_INSTR_COUNT", "ARITH_WORDS" },
	{ "EXEC_INSTR_FMA", "ARITH_WORDS" },
	{ "EXEC_INSTR_CVT", "0.45 * ARITH_WORDS" },
	{ "EXEC_INSTR_SFU", "0.08 * ARITH_WORDS" },
	{ "EXEC_INSTR_DIVERGED", "0.04 * ARITH_WORDS" },
	{ "LS_ISSUES", "(0.3 * vertex + 0.06 + 0.2 * memory) * EXEC_CORE_ACTIVE" },
	{ "LS_MEM_READ_FULL", "0.55 * LS_ISSUES" },
	{ "LS_MEM_READ_SHORT", "0.2 * LS_ISSUES" },
	{ "LS_MEM_WRITE_FULL", "0.2 * LS_ISSUES" },
	{ "LS_MEM_WRITE_SHORT", "0.05 * LS_ISSUES" },
	{ "LS_MEM_ATOMIC", "0" },
	{ "VARY_SLOT_32", "0.3 * FRAG_THREADS" },
	{ "VARY_SLOT_16", "0.4 * FRAG_THREADS" },
	{ "TEX_ISSUES", "texturing * EXEC_CORE_ACTIVE" },
	{ "TEX_COORD_ISSUE", "TEX_ISSUES" },
	{ "TEX_FILT_NUM_OPERATIONS", "TEX_ISSUES" },
	{ "TEX_WORDS", "TEX_ISSUES / (1 + 1.5 * texturing * texturing)" },
	{ "TEX_INSTR", "TEX_WORDS" },
	{ "TEX_MSGI_NUM_QUADS", "TEX_WORDS / 4" },
	{ "TEX_MSGO_NUM_MSG", "TEX_WORDS / 4" },

	{ "read_bytes", "6 * memory * slices" },
	{ "write_bytes", "2.5 * memory * slices" },
	{ "L2_EXT_READ_BEATS", "read_bytes / bus_bytes" },
	{ "L2_EXT_WRITE_BEATS", "write_bytes / bus_bytes" },
	{ "L2_EXT_READ", "read_bytes / 64" },
	{ "L2_EXT_WRITE", "write_bytes / 64" },
	{ "L2_READ_LOOKUP", "L2_EXT_READ / (0.08 + 0.6 * memory)" },
	{ "L2_WRITE_LOOKUP", "L2_EXT_WRITE / (0.3 + 0.5 * memory)" },
	{ "L2_ANY_LOOKUP", "L2_READ_LOOKUP + L2_WRITE_LOOKUP" },
	{ "L2_EXT_AR_STALL", "0.55 * memory * memory * memory * slices" },
	{ "L2_EXT_W_STALL", "0.6 * L2_EXT_AR_STALL" },
	{ "quick_beats", "(1 - memory) * L2_EXT_READ_BEATS" },
	{ "slow_beats", "memory * L2_EXT_READ_BEATS" },
	{ "L2_EXT_RRESP_0_127", "0.6 * quick_beats" },
	{ "L2_EXT_RRESP_128_191", "0.3 * quick_beats + 0.1 * slow_beats" },
	{ "L2_EXT_RRESP_192_255", "0.1 * quick_beats + 0.2 * slow_beats" },
	{ "L2_EXT_RRESP_256_319", "0.25 * slow_beats" },
	{ "L2_EXT_RRESP_320_383", "0.25 * slow_beats" },
	{ "BEATS_RD_TEX_EXT", "0.7 * fragment * read_bytes / 16" },
	{ "BEATS_RD_LSC_EXT", "(0.15 + 0.7 * vertex) * read_bytes / 16" },
	{ "BEATS_RD_TEX", "4 * BEATS_RD_TEX_EXT" },
	{ "BEATS_RD_LSC", "3 * BEATS_RD_LSC_EXT" },
	{ "BEATS_WR_TIB", "0.85 * fragment * write_bytes / 16" },
};

static double warp_threads(uint32_t product_id)
{
	uint32_t key = product_id & 0xf00f;

	return key >= FIRST_VALHALL_ID ? 16 : key == 0x7001 || key == 0x7002 ? 8 : 4;
}

static int derive(struct rates *rates, const struct sim_hardware *hardware,
		  const struct workload *workload)
{
	rates_init(rates, workload);
	rates_define(rates, "cores", __builtin_popcountll(mali_powered_cores(hardware)));
	rates_define(rates, "slices", mali_slices(hardware));
	rates_define(rates, "bus_bytes", mali_bus_bytes(hardware));
	rates_define(rates, "warp", warp_threads(hardware->product_id));
	rates_define(rates, "task_pixels", hardware->product_id & 0xf000 ? 1024 : 256);
	return rates_derive(rates, rules, ARRAY_SIZE(rules));
}

static double block_weight(uint32_t block)
{
	return 1 + IMBALANCE * scramble_share(block);
}

/* A block's part of the work of all those of its type. */
static double block_share(const struct panfrost *panfrost, uint32_t block)
{
	double sum = 0;

	for (uint32_t i = 0; i < panfrost->block_count; i++)
		if (panfrost->blocks[i].type == panfrost->blocks[block].type)
			sum += block_weight(i);
	return block_weight(block) / sum;
}

static void set_block(struct sim_gpu *gpu, const struct mali_model *model,
		      const struct rates *rates, uint32_t position)
{
	struct dump_block block = gpu->panfrost.blocks[position];
	double block_part = block_share(&gpu->panfrost, position);
	uint32_t named = 0;

	for (uint32_t word = MALI_HEADER_WORDS; word < MALI_BLOCK_WORDS; word++) {
		uint32_t index = position * MALI_BLOCK_WORDS + word;
		struct mali_counter counter;
		bool known = mali_get_counter(model, block.type, word, &counter);
		const char *symbol = known ? counter.about.symbol : "unnamed";
		double share = block_part;

		/* Mesa sends nothing to the third job slot, and the one MMU reports in slice 0. */
		if (text_starts_with(symbol, "JS2_") ||
		    (text_starts_with(symbol, "MMU_") && block.instance))
			share = 0;
		for (enum stage stage = 0; stage < JOB_STAGES; stage++)
			gpu->rates[ACTIVITY_OF(0, stage)][index] =
				share * rates_get(rates, symbol, stage, index);
		if (known)
			gpu->noise_floors[index] =
				rates_noise_floor(block.type * MALI_BLOCK_WORDS + named++);
	}
}

const struct mali_model *mali_symbols_of(const struct sim_hardware *hardware)
{
	const struct mali_model *model = mali_find_model(hardware->product_id);

	return model ? model : mali_find_model(FALLBACK_PRODUCT_ID);
}

int mali_set_rates(struct sim_gpu *gpu, const struct workload *workload)
{
	struct rates rates;
	int error = derive(&rates, &gpu->hardware, workload);

	for (uint32_t i = 0; !error && i < gpu->panfrost.block_count; i++)
		if (gpu->panfrost.blocks[i].type != MALI_HOLE)
			set_block(gpu, mali_symbols_of(&gpu->hardware), &rates, i);
	return error;
}
