#include "catalog/metrics.h"

#include "base/array.h"
#include "catalog/adreno.h"

#define NO_ID (-1)

/* From a7xx on, binning has pipes and counters of its own. */
#define BOTH(group, symbol)                                                                        \
	"(PERF_" #group "_" #symbol " + BV_" #group ".PERF_" #group "_" #symbol ")"
#define BOTH_VS_WORKING BOTH(SP, ANY_EU_WORKING_VS_STAGE)
#define BOTH_VERTICES BOTH(PC, VS_INVOCATIONS)
#define BOTH_S_VERTICES BOTH(PC, S_VS_INVOCATIONS)
#define BOTH_VS_ALU BOTH(SP, VS_STAGE_FULL_ALU_INSTRUCTIONS)
#define BOTH_VS_EFU BOTH(SP, VS_STAGE_EFU_INSTRUCTIONS)
#define BOTH_VERTEX_HITS BOTH(PC, VERTEX_HITS)
#define BOTH_S_VERTEX_HITS BOTH(PC, S_VERTEX_HITS)

enum generations {
	A5XX = 1 << ADRENO_A5XX,
	A6XX = 1 << ADRENO_A6XX,
	A7XX = 1 << ADRENO_A7XX,
	A8XX = 1 << ADRENO_A8XX,
	ALL = A5XX | A6XX | A7XX | A8XX,
};

/* When slots are short, the later metrics go without. */
static const struct metric_formula formulas[] = {
	{ METRIC_gpu_busy, ALL, 0, "100 * BUSY_NS / (1000000000 * DT)" },
	{ METRIC_gpu_clock, ALL, 0, "PERF_CP_ALWAYS_COUNT / DT" },
	{ METRIC_gpu_load, A5XX | A7XX, A7XX,
	  "100 * PERF_RBBM_STATUS_MASKED / (DT * TOP_CLOCK_HZ)" },
	{ METRIC_gpu_load, A6XX, A6XX, "100 * PERF_CP_BUSY_CYCLES / (DT * TOP_CLOCK_HZ)" },
	{ METRIC_gpu_load, A8XX, 0, "100 * PERF_RBBM_US_STATUS_MASKED / (DT * TOP_CLOCK_HZ)" },
	{ METRIC_shader_busy, A5XX, 0,
	  "100 * PERF_SP_BUSY_CYCLES / (CORES * PERF_RBBM_STATUS_MASKED)" },
	{ METRIC_shader_busy, A6XX, 0,
	  "100 * PERF_SP_BUSY_CYCLES / (CORES * PERF_CP_BUSY_CYCLES)" },
	{ METRIC_shader_busy, A7XX, A7XX,
	  "100 * PERF_SP_BUSY_CYCLES / (2 * CORES * PERF_RBBM_STATUS_MASKED)" },
	{ METRIC_shader_busy, A8XX, 0,
	  "100 * PERF_SP_BUSY_CYCLES / (2 * CORES * PERF_RBBM_US_STATUS_MASKED)" },
	{ METRIC_shader_stalled, A6XX, 0,
	  "100 * PERF_SP_NON_EXECUTION_CYCLES / (CORES * PERF_CP_BUSY_CYCLES)" },
	{ METRIC_shader_stalled, A7XX, A7XX,
	  "100 * PERF_SP_NON_EXECUTION_CYCLES / (2 * CORES * PERF_RBBM_STATUS_MASKED)" },
	{ METRIC_shader_stalled, A8XX, 0,
	  "100 * PERF_SP_NON_EXECUTION_CYCLES / (2 * CORES * PERF_RBBM_US_STATUS_MASKED)" },
	{ METRIC_alu_active, ALL, A6XX | A7XX,
	  "100 * PERF_SP_ALU_WORKING_CYCLES / (2 * PERF_SP_BUSY_CYCLES)" },
	{ METRIC_efu_active, A5XX | A6XX, A6XX,
	  "100 * PERF_SP_EFU_WORKING_CYCLES / (2 * PERF_SP_BUSY_CYCLES)" },
	{ METRIC_efu_active, A7XX | A8XX, A7XX,
	  "100 * PERF_SP_EFU_WORKING_CYCLES / PERF_SP_BUSY_CYCLES" },
	{ METRIC_vertex_share, A6XX, 0,
	  "100 * PERF_SP_ANY_EU_WORKING_VS_STAGE / (PERF_SP_ANY_EU_WORKING_VS_STAGE + "
	  "PERF_SP_ANY_EU_WORKING_FS_STAGE + PERF_SP_ANY_EU_WORKING_CS_STAGE)" },
	{ METRIC_vertex_share, A7XX | A8XX, A7XX,
	  "100 * " BOTH_VS_WORKING " / (" BOTH_VS_WORKING " + PERF_SP_ANY_EU_WORKING_FS_STAGE)" },
	{ METRIC_fragment_share, A6XX, 0,
	  "100 * PERF_SP_ANY_EU_WORKING_FS_STAGE / (PERF_SP_ANY_EU_WORKING_VS_STAGE + "
	  "PERF_SP_ANY_EU_WORKING_FS_STAGE + PERF_SP_ANY_EU_WORKING_CS_STAGE)" },
	{ METRIC_fragment_share, A7XX | A8XX, A7XX,
	  "100 * (PERF_SP_ANY_EU_WORKING_FS_STAGE - PERF_SP_ANY_EU_WORKING_CS_STAGE) / "
	  "(" BOTH_VS_WORKING " + PERF_SP_ANY_EU_WORKING_FS_STAGE)" },
	{ METRIC_compute_share, A6XX, 0,
	  "100 * PERF_SP_ANY_EU_WORKING_CS_STAGE / (PERF_SP_ANY_EU_WORKING_VS_STAGE + "
	  "PERF_SP_ANY_EU_WORKING_FS_STAGE + PERF_SP_ANY_EU_WORKING_CS_STAGE)" },
	{ METRIC_compute_share, A7XX | A8XX, A7XX,
	  "100 * PERF_SP_ANY_EU_WORKING_CS_STAGE / (" BOTH_VS_WORKING
	  " + PERF_SP_ANY_EU_WORKING_FS_STAGE)" },
	{ METRIC_vertex_rate, A5XX | A6XX, A6XX, "PERF_PC_VS_INVOCATIONS / DT" },
	{ METRIC_vertex_rate, A7XX, A7XX, BOTH_VERTICES " / DT" },
	{ METRIC_vertex_rate, A8XX, 0, BOTH_S_VERTICES " / DT" },
	{ METRIC_fragment_rate, A5XX | A6XX, A6XX, "(4 * PERF_HLSQ_QUADS) / DT" },
	{ METRIC_fragment_rate, A7XX | A8XX, A7XX, "PERF_SP_PIXELS / DT" },
	{ METRIC_vs_instr_rate, A5XX | A6XX, 0,
	  "(PERF_SP_VS_STAGE_FULL_ALU_INSTRUCTIONS + PERF_SP_VS_STAGE_EFU_INSTRUCTIONS) / DT" },
	{ METRIC_vs_instr_rate, A7XX | A8XX, A7XX, "4 * (" BOTH_VS_ALU " + " BOTH_VS_EFU ") / DT" },
	{ METRIC_fs_instr_rate, A5XX | A6XX, 0,
	  "(PERF_SP_FS_STAGE_FULL_ALU_INSTRUCTIONS + PERF_SP_FS_STAGE_HALF_ALU_INSTRUCTIONS / 2 + "
	  "PERF_SP_FS_STAGE_EFU_INSTRUCTIONS) / DT" },
	{ METRIC_fs_instr_rate, A7XX | A8XX, A7XX,
	  "4 * (PERF_SP_FS_STAGE_FULL_ALU_INSTRUCTIONS + "
	  "PERF_SP_FS_STAGE_HALF_ALU_INSTRUCTIONS / 2 + PERF_SP_FS_STAGE_EFU_INSTRUCTIONS) / DT" },
	{ METRIC_fs_half_share, ALL, 0,
	  "100 * PERF_SP_FS_STAGE_HALF_ALU_INSTRUCTIONS / (PERF_SP_FS_STAGE_HALF_ALU_INSTRUCTIONS "
	  "+ PERF_SP_FS_STAGE_FULL_ALU_INSTRUCTIONS)" },
	{ METRIC_alu_per_vertex, A5XX | A6XX, 0,
	  "PERF_SP_VS_STAGE_FULL_ALU_INSTRUCTIONS / PERF_PC_VS_INVOCATIONS" },
	{ METRIC_alu_per_vertex, A7XX, A7XX, "4 * " BOTH_VS_ALU " / " BOTH_VERTICES },
	{ METRIC_alu_per_vertex, A8XX, 0, "4 * " BOTH_VS_ALU " / " BOTH_S_VERTICES },
	{ METRIC_alu_per_fragment, A5XX | A6XX, A6XX,
	  "4 * (PERF_SP_FS_STAGE_FULL_ALU_INSTRUCTIONS + "
	  "PERF_SP_FS_STAGE_HALF_ALU_INSTRUCTIONS / 2) / (4 * PERF_HLSQ_QUADS)" },
	{ METRIC_alu_per_fragment, A7XX | A8XX, 0,
	  "4 * (PERF_SP_FS_STAGE_FULL_ALU_INSTRUCTIONS + "
	  "PERF_SP_FS_STAGE_HALF_ALU_INSTRUCTIONS / 2) / PERF_SP_PIXELS" },
	{ METRIC_efu_per_fragment, A5XX | A6XX, A6XX,
	  "4 * PERF_SP_FS_STAGE_EFU_INSTRUCTIONS / (4 * PERF_HLSQ_QUADS)" },
	{ METRIC_efu_per_fragment, A7XX | A8XX, 0,
	  "4 * PERF_SP_FS_STAGE_EFU_INSTRUCTIONS / PERF_SP_PIXELS" },
	{ METRIC_tex_per_fragment, A5XX | A6XX, A6XX,
	  "PERF_TP_OUTPUT_PIXELS / (4 * PERF_HLSQ_QUADS)" },
	{ METRIC_tex_per_fragment, A7XX | A8XX, A7XX, "PERF_TP_OUTPUT_PIXELS / PERF_SP_PIXELS" },
	{ METRIC_tex_busy, A5XX, 0,
	  "100 * PERF_TP_BUSY_CYCLES / (CORES * PERF_RBBM_STATUS_MASKED)" },
	{ METRIC_tex_busy, A6XX, 0, "100 * PERF_TP_BUSY_CYCLES / (CORES * PERF_CP_BUSY_CYCLES)" },
	{ METRIC_tex_busy, A7XX, A7XX,
	  "100 * PERF_TP_BUSY_CYCLES / (2 * CORES * PERF_RBBM_STATUS_MASKED)" },
	{ METRIC_tex_busy, A8XX, 0,
	  "100 * PERF_TP_BUSY_CYCLES / (2 * CORES * PERF_RBBM_US_STATUS_MASKED)" },
	{ METRIC_tex_stall, A5XX, 0,
	  "100 * PERF_SP_STALL_CYCLES_TP / (CORES * PERF_RBBM_STATUS_MASKED)" },
	{ METRIC_tex_stall, A6XX, 0,
	  "100 * PERF_SP_STALL_CYCLES_TP / (CORES * PERF_CP_BUSY_CYCLES)" },
	{ METRIC_tex_stall, A7XX, A7XX,
	  "100 * " BOTH(SP, STALL_CYCLES_TP) " / (2 * CORES * PERF_RBBM_STATUS_MASKED)" },
	{ METRIC_tex_stall, A8XX, 0,
	  "100 * " BOTH(SP, STALL_CYCLES_TP) " / (2 * CORES * PERF_RBBM_US_STATUS_MASKED)" },
	{ METRIC_tex_l1_miss, A5XX | A6XX, A6XX,
	  "100 * PERF_TP_L1_CACHELINE_MISSES / PERF_TP_L1_CACHELINE_REQUESTS" },
	{ METRIC_tex_l1_miss, A7XX | A8XX, A7XX,
	  "100 * " BOTH(TP, L1_CACHELINE_MISSES) " / " BOTH(TP, L1_CACHELINE_REQUESTS) },
	{ METRIC_tex_l2_miss, ALL, A6XX,
	  "100 * PERF_UCHE_VBIF_READ_BEATS_TP / (2 * PERF_UCHE_READ_REQUESTS_TP)" },
	{ METRIC_tex_read_bw, A5XX, 0, "32 * PERF_UCHE_VBIF_READ_BEATS_TP / DT" },
	{ METRIC_tex_read_bw, A6XX | A7XX | A8XX, A7XX,
	  "32 * (PERF_UCHE_VBIF_READ_BEATS_TP + PERF_CMPDECMP_VBIF_READ_DATA) / DT" },
	{ METRIC_vertex_read_bw, ALL, A7XX, "32 * PERF_UCHE_VBIF_READ_BEATS_VFD / DT" },
	{ METRIC_shader_read_bw, ALL, A6XX | A7XX, "32 * PERF_UCHE_VBIF_READ_BEATS_SP / DT" },
	{ METRIC_l2_write_bw, ALL, 0, "64 * PERF_UCHE_EVICTS / DT" },
	{ METRIC_mem_stall, A5XX, 0,
	  "100 * PERF_UCHE_STALL_CYCLES_VBIF / (CORES * PERF_RBBM_STATUS_MASKED)" },
	{ METRIC_mem_stall, A6XX, 0,
	  "100 * PERF_UCHE_STALL_CYCLES_ARBITER / (CORES * PERF_CP_BUSY_CYCLES)" },
	{ METRIC_mem_stall, A7XX, 0,
	  "100 * PERF_UCHE_STALL_CYCLES_ARBITER / (4 * PERF_RBBM_STATUS_MASKED)" },
	{ METRIC_mem_stall, A8XX, 0,
	  "100 * PERF_UCHE_STALL_CYCLES_ARBITER / (4 * PERF_RBBM_US_STATUS_MASKED)" },
	{ METRIC_vertex_stall, A5XX, 0,
	  "100 * PERF_PC_STALL_CYCLES_VFD / PERF_RBBM_STATUS_MASKED" },
	{ METRIC_vertex_stall, A6XX, 0, "100 * PERF_PC_STALL_CYCLES_VFD / PERF_CP_BUSY_CYCLES" },
	{ METRIC_vertex_stall, A7XX, A7XX,
	  "100 * " BOTH(PC, STALL_CYCLES_VFD) " / PERF_RBBM_STATUS_MASKED" },
	{ METRIC_vertex_stall, A8XX, 0,
	  "100 * " BOTH(PC, S_STALL_CYCLES_VFD) " / PERF_RBBM_US_STATUS_MASKED" },
	{ METRIC_setup_prim_rate, A5XX | A6XX | A7XX, 0, "PERF_TSE_INPUT_PRIM / DT" },
	{ METRIC_setup_prim_rate, A8XX, 0, "PERF_TSE_BE_INPUT_PRIM / DT" },
	{ METRIC_prim_rejected, A5XX | A6XX | A7XX, A6XX | A7XX,
	  "100 * PERF_TSE_TRIVAL_REJ_PRIM / PERF_TSE_INPUT_PRIM" },
	{ METRIC_prim_rejected, A8XX, 0,
	  "100 * PERF_TSE_BE_TRIVAL_REJ_PRIM / PERF_TSE_BE_INPUT_PRIM" },
	{ METRIC_prim_clipped, A5XX | A6XX | A7XX, A6XX | A7XX,
	  "100 * PERF_TSE_CLIPPED_PRIM / PERF_TSE_INPUT_PRIM" },
	{ METRIC_prim_clipped, A8XX, 0, "100 * PERF_TSE_BE_CLIPPED_PRIM / PERF_TSE_BE_INPUT_PRIM" },
	{ METRIC_vertex_reuse, A5XX | A6XX, 0,
	  "100 * PERF_PC_VERTEX_HITS / (PERF_PC_VERTEX_HITS + PERF_PC_VS_INVOCATIONS)" },
	{ METRIC_vertex_reuse, A7XX, 0,
	  "100 * " BOTH_VERTEX_HITS " / (" BOTH_VERTEX_HITS " + " BOTH_VERTICES ")" },
	{ METRIC_vertex_reuse, A8XX, 0,
	  "100 * " BOTH_S_VERTEX_HITS " / (" BOTH_S_VERTEX_HITS " + " BOTH_S_VERTICES ")" },
	{ METRIC_lrz_rejected, ALL, 0,
	  "100 - 100 * PERF_LRZ_VISIBLE_PIXEL_AFTER_LRZ / PERF_LRZ_TOTAL_PIXEL" },
	{ METRIC_preempt_rate, A5XX | A6XX, A6XX, "PERF_CP_NUM_PREEMPTIONS / DT" },
	{ METRIC_preempt_rate, A7XX | A8XX, A7XX, "PERF_CP_NUM_PREEMPTIONS / (2 * DT)" },
	{ METRIC_alu_capacity, A6XX, A6XX,
	  "100 * (PERF_SP_VS_STAGE_FULL_ALU_INSTRUCTIONS + PERF_SP_FS_STAGE_FULL_ALU_INSTRUCTIONS "
	  "+ PERF_SP_FS_STAGE_HALF_ALU_INSTRUCTIONS / 2) / (64 * PERF_SP_BUSY_CYCLES)" },
	{ METRIC_alu_capacity, A7XX | A8XX, 0,
	  "100 * 4 * (" BOTH_VS_ALU " + PERF_SP_FS_STAGE_FULL_ALU_INSTRUCTIONS + "
	  "PERF_SP_FS_STAGE_HALF_ALU_INSTRUCTIONS / 2) / (128 * PERF_SP_BUSY_CYCLES)" },
	{ METRIC_wave_occupancy, A6XX | A7XX | A8XX, A7XX,
	  "100 * PERF_SP_WAVE_CONTEXTS / (16 * PERF_SP_WAVE_CONTEXT_CYCLES)" },
	{ METRIC_icache_miss, A5XX | A6XX, 0, "100 * PERF_SP_ICL1_MISSES / PERF_SP_ICL1_REQUESTS" },
	{ METRIC_icache_miss, A7XX | A8XX, A7XX,
	  "100 * " BOTH(SP, ICL1_MISSES) " / " BOTH(SP, ICL1_REQUESTS) },
	{ METRIC_tex_nearest, A5XX | A6XX, A6XX,
	  "100 * PERF_TP_OUTPUT_PIXELS_POINT / PERF_TP_OUTPUT_PIXELS" },
	{ METRIC_tex_nearest, A7XX | A8XX, A7XX,
	  "100 * " BOTH(TP, OUTPUT_PIXELS_POINT) " / " BOTH(TP, OUTPUT_PIXELS) },
	{ METRIC_tex_linear, A5XX | A6XX, A6XX,
	  "100 * PERF_TP_OUTPUT_PIXELS_BILINEAR / PERF_TP_OUTPUT_PIXELS" },
	{ METRIC_tex_linear, A7XX | A8XX, A7XX,
	  "100 * " BOTH(TP, OUTPUT_PIXELS_BILINEAR) " / " BOTH(TP, OUTPUT_PIXELS) },
	{ METRIC_tex_aniso, A5XX | A6XX, A6XX,
	  "100 * PERF_TP_OUTPUT_PIXELS_ANISO / PERF_TP_OUTPUT_PIXELS" },
	{ METRIC_tex_aniso, A7XX | A8XX, A7XX,
	  "100 * " BOTH(TP, OUTPUT_PIXELS_ANISO) " / " BOTH(TP, OUTPUT_PIXELS) },
	{ METRIC_tex_mipped, ALL, A6XX | A7XX,
	  "100 - 100 * PERF_TP_OUTPUT_PIXELS_ZERO_LOD / PERF_TP_OUTPUT_PIXELS" },
	{ METRIC_mem_latency, ALL, 0,
	  "PERF_UCHE_VBIF_LATENCY_CYCLES / PERF_UCHE_VBIF_LATENCY_SAMPLES" },
	{ METRIC_fragments_per_prim, A5XX | A6XX, A6XX,
	  "(4 * PERF_HLSQ_QUADS) / PERF_TSE_OUTPUT_VISIBLE_PRIM" },
	{ METRIC_fragments_per_prim, A7XX, A7XX, "PERF_SP_PIXELS / PERF_TSE_OUTPUT_VISIBLE_PRIM" },
	{ METRIC_fragments_per_prim, A8XX, 0, "PERF_SP_PIXELS / PERF_TSE_BE_OUTPUT_VISIBLE_PRIM" },
};

/* Where pps-producer has the same metric, its id replaces ours. It knows a6xx and a7xx. */
static const struct pps_ids {
	enum metric metric;
	int8_t a6xx;
	int8_t a7xx;
} pps_ids[] = {
	{ METRIC_gpu_clock, 0, 12 },	     { METRIC_gpu_load, 1, 13 },
	{ METRIC_tex_l1_miss, 7, 61 },	     { METRIC_tex_l2_miss, 8, 62 },
	{ METRIC_setup_prim_rate, 10, 23 },  { METRIC_prim_rejected, 11, 25 },
	{ METRIC_prim_clipped, 12, 24 },     { METRIC_fragments_per_prim, 15, 21 },
	{ METRIC_vertex_rate, 16, 55 },	     { METRIC_fragment_rate, 17, 37 },
	{ METRIC_vs_instr_rate, 18, 54 },    { METRIC_fs_instr_rate, 19, 36 },
	{ METRIC_tex_per_fragment, 24, 47 }, { METRIC_alu_per_vertex, 25, 28 },
	{ METRIC_alu_per_fragment, 27, 27 }, { METRIC_efu_per_fragment, 28, 31 },
	{ METRIC_vertex_share, 29, 53 },     { METRIC_fragment_share, 30, 52 },
	{ METRIC_compute_share, 31, 50 },    { METRIC_alu_capacity, 32, 43 },
	{ METRIC_alu_active, 33, 49 },	     { METRIC_efu_active, 34, 51 },
	{ METRIC_tex_aniso, 35, 29 },	     { METRIC_tex_linear, 36, 38 },
	{ METRIC_tex_nearest, 37, 39 },	     { METRIC_tex_mipped, 38, NO_ID },
	{ METRIC_vertex_read_bw, 39, 18 },   { METRIC_shader_read_bw, 40, 16 },
	{ METRIC_preempt_rate, 43, 20 },     { METRIC_tex_read_bw, NO_ID, 17 },
	{ METRIC_shader_busy, NO_ID, 44 },   { METRIC_shader_stalled, NO_ID, 45 },
	{ METRIC_tex_busy, NO_ID, 46 },	     { METRIC_icache_miss, NO_ID, 57 },
	{ METRIC_mem_stall, NO_ID, 59 },     { METRIC_tex_stall, NO_ID, 60 },
	{ METRIC_vertex_stall, NO_ID, 63 },
};

static int pps_id(enum adreno_generation generation, enum metric metric)
{
	for (size_t i = 0; i < ARRAY_SIZE(pps_ids); i++) {
		if (pps_ids[i].metric == metric && generation == ADRENO_A6XX)
			return pps_ids[i].a6xx;
		if (pps_ids[i].metric == metric && generation == ADRENO_A7XX)
			return pps_ids[i].a7xx;
	}
	return NO_ID;
}

bool adreno_get_metric(enum adreno_generation generation, size_t position,
		       struct catalog_metric *metric)
{
	const struct metric_formula *formula =
		metric_get(formulas, ARRAY_SIZE(formulas), 1U << generation, position, metric);

	if (!formula)
		return false;

	int id = pps_id(generation, formula->metric);
	if (id != NO_ID)
		metric->id = (uint32_t)id;
	return true;
}

const char *adreno_busy_countable(enum adreno_generation generation)
{
	switch (generation) {
	case ADRENO_A6XX:
		return "PERF_CP_BUSY_CYCLES";
	case ADRENO_A8XX:
		return "PERF_RBBM_US_STATUS_MASKED";
	default:
		return "PERF_RBBM_STATUS_MASKED";
	}
}
