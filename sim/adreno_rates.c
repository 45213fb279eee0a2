#include "base/array.h"
#include "base/text.h"
#include "sim/rates.h"

#include <string.h>

/* Mesa keeps the binning pipe almost idle. */
#define BINNING_SHARE 0.03
#define FALLBACK_CORES 2

/* Sums over the whole GPU, by symbol without PERF_. `units` is what the SP and TP groups sum. */
static const struct rate_rule rules[] = {
	{ "CP_ALWAYS_COUNT", "0" }, /* counts power, not work */
	{ "CP_NEVER_COUNT", "0" },
	{ "CP_BUSY_CYCLES", "1" },
	{ "RBBM_STATUS_MASKED", "1" },
	{ "CP_NUM_PREEMPTIONS", "0" },

	{ "SP_BUSY_CYCLES", "0.9 * units" },
	{ "SP_ALU_WORKING_CYCLES", "2 * arithmetic * SP_BUSY_CYCLES" },
	{ "SP_EFU_WORKING_CYCLES", "0.06 * SP_ALU_WORKING_CYCLES" },
	{ "SP_STALL_CYCLES_TP", "0.6 * texturing * texturing * SP_BUSY_CYCLES" },
	{ "SP_NON_EXECUTION_CYCLES", "0.8 * (1 - arithmetic) * SP_BUSY_CYCLES" },
	{ "SP_ANY_EU_WORKING_VS_STAGE", "0.8 * vertex * SP_BUSY_CYCLES" },
	{ "SP_ANY_EU_WORKING_FS_STAGE", "0.8 * fragment * SP_BUSY_CYCLES" },
	{ "SP_ANY_EU_WORKING_CS_STAGE", "0" },
	{ "SP_WAVE_CONTEXT_CYCLES", "SP_BUSY_CYCLES" },
	{ "SP_WAVE_CONTEXTS", "9.5 * SP_BUSY_CYCLES" },
	{ "SP_ICL1_REQUESTS", "0.05 * SP_BUSY_CYCLES" },
	{ "SP_ICL1_MISSES", "0.01 * SP_ICL1_REQUESTS" },

	{ "instructions", "24 * arithmetic * SP_BUSY_CYCLES" },
	{ "SP_VS_STAGE_FULL_ALU_INSTRUCTIONS", "vertex * instructions" },
	{ "SP_VS_STAGE_EFU_INSTRUCTIONS", "0.03 * vertex * instructions" },
	{ "SP_FS_STAGE_FULL_ALU_INSTRUCTIONS", "0.6 * fragment * instructions" },
	{ "SP_FS_STAGE_HALF_ALU_INSTRUCTIONS", "0.8 * fragment * instructions" },
	{ "SP_FS_STAGE_EFU_INSTRUCTIONS", "0.05 * fragment * instructions" },

	{ "SP_PIXELS", "2 * fragment * SP_BUSY_CYCLES / cost" },
	{ "HLSQ_QUADS", "SP_PIXELS / 4" },
	{ "LRZ_VISIBLE_PIXEL_AFTER_LRZ", "SP_PIXELS" },
	{ "LRZ_TOTAL_PIXEL", "SP_PIXELS / 0.72" },

	{ "PC_VS_INVOCATIONS", "vertex * SP_BUSY_CYCLES / 14" },
	{ "PC_VERTEX_HITS", "1.7 * PC_VS_INVOCATIONS" },
	{ "PC_STALL_CYCLES_VFD", "0.65 * geometry * vertex" },
	{ "TSE_INPUT_PRIM", "(PC_VS_INVOCATIONS + PC_VERTEX_HITS) / 3" },
	{ "TSE_TRIVAL_REJ_PRIM", "0.18 * TSE_INPUT_PRIM" },
	{ "TSE_CLIPPED_PRIM", "0.01 * TSE_INPUT_PRIM" },
	{ "TSE_OUTPUT_VISIBLE_PRIM", "0.42 * TSE_INPUT_PRIM" },

	{ "TP_BUSY_CYCLES", "texturing * units" },
	{ "TP_OUTPUT_PIXELS", "3 * TP_BUSY_CYCLES / (1 + 1.5 * texturing * texturing)" },
	{ "TP_OUTPUT_PIXELS_POINT", "0.1 * TP_OUTPUT_PIXELS" },
	{ "TP_OUTPUT_PIXELS_ANISO", "0.6 * texturing * texturing * TP_OUTPUT_PIXELS" },
	{ "TP_OUTPUT_PIXELS_BILINEAR", "0.9 * TP_OUTPUT_PIXELS - TP_OUTPUT_PIXELS_ANISO" },
	{ "TP_OUTPUT_PIXELS_ZERO_LOD", "0.35 * TP_OUTPUT_PIXELS" },
	{ "TP_L1_CACHELINE_REQUESTS", "0.5 * TP_OUTPUT_PIXELS" },
	{ "TP_L1_CACHELINE_MISSES", "(0.08 + 0.5 * memory) * TP_L1_CACHELINE_REQUESTS" },

	{ "read_beats", "0.15 * memory * units" },
	{ "UCHE_VBIF_READ_BEATS_TP", "0.65 * fragment * read_beats" },
	{ "CMPDECMP_VBIF_READ_DATA", "0.2 * fragment * read_beats" },
	{ "UCHE_VBIF_READ_BEATS_VFD", "0.85 * vertex * read_beats" },
	{ "UCHE_VBIF_READ_BEATS_SP", "0.15 * read_beats" },
	{ "UCHE_READ_REQUESTS_TP", "UCHE_VBIF_READ_BEATS_TP / 2 / (0.1 + 0.7 * memory)" },
	{ "UCHE_EVICTS", "0.15 * read_beats" },
	{ "UCHE_STALL_CYCLES_ARBITER", "0.55 * memory * memory * memory * cache_banks" },
	{ "UCHE_STALL_CYCLES_VBIF", "UCHE_STALL_CYCLES_ARBITER" },
	{ "UCHE_VBIF_LATENCY_SAMPLES", "0.002 * read_beats" },
	{ "UCHE_VBIF_LATENCY_CYCLES", "(130 + 420 * memory) * UCHE_VBIF_LATENCY_SAMPLES" },
};

/* a8xx puts a word after the group's name, as in PERF_PC_S_VERTEX_HITS. */
static void rule_name(const char *countable, char name[ADRENO_NAME_BYTES])
{
	static const char *const parts[] = { "_S_", "_US_", "_BE_" };
	const char *symbol = strstr(countable, "PERF_");

	text_copy(name, ADRENO_NAME_BYTES, symbol ? symbol + strlen("PERF_") : countable);

	char *part = name + strcspn(name, "_");
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		size_t extra = strlen(parts[i]) - 1;

		if (text_starts_with(part, parts[i]))
			memmove(part, part + extra, strlen(part + extra) + 1);
	}
}

static void set_countable(struct sim_gpu *gpu, const struct rates *rates,
			  const struct adreno_countable *countable)
{
	uint32_t counter = ADRENO_COUNTER(countable->group, countable->selector);
	bool clock = strcmp(countable->name, ADRENO_CLOCK_COUNTABLE) == 0;
	bool busy = strcmp(countable->name, adreno_busy_countable(gpu->adreno.generation)) == 0;
	double share = text_starts_with(countable->name, "BV_") ? BINNING_SHARE : 1;
	char name[ADRENO_NAME_BYTES];

	if (gpu->noisy && !clock && !busy) {
		gpu->noise_floors[counter] = rates_noise_floor(scramble(counter));
		return;
	}
	rule_name(countable->name, name);
	gpu->rates[ACTIVITY_POWERED][counter] = clock;
	for (enum stage stage = 0; stage < JOB_STAGES; stage++)
		gpu->rates[ACTIVITY_OF(0, stage)][counter] =
			share * rates_get(rates, name, stage, counter);
}

int adreno_set_rates(struct sim_gpu *gpu, const struct workload *workload)
{
	struct adreno_chip chip = adreno_identify(gpu->hardware.chip_id);
	double cores = chip.cores ? chip.cores : FALLBACK_CORES;
	struct adreno_countable countable;
	struct rates rates;

	rates_init(&rates, workload);
	rates_define(&rates, "units", chip.generation >= ADRENO_A7XX ? 2 * cores : cores);
	rates_define(&rates, "cache_banks", chip.generation >= ADRENO_A7XX ? 4 : cores);

	int error = rates_derive(&rates, rules, ARRAY_SIZE(rules));
	for (uint32_t group = 0; !error && group < gpu->adreno.group_count; group++)
		for (uint32_t selector = 0; selector < ADRENO_SELECTORS; selector++)
			if (adreno_get_countable(chip.generation, group, selector, &countable))
				set_countable(gpu, &rates, &countable);
	return error;
}
