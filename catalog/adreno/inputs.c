/* The countables that metrics use. */
#include "base/array.h"
#include "catalog/adreno.h"
#include "catalog/groups.h"

#include <string.h>

#define FIRST_ID 256

/* Ids follow this order, two for each row, so add new rows at the end. */
static const struct input {
	char symbol[40];
	char unit[8];
	enum group group;
	char description[52];
} inputs[] = {
	{ "PERF_CP_ALWAYS_COUNT", "cycles", GROUP_SYSTEM, "Cycles of the core clock" },
	{ "PERF_CP_BUSY_CYCLES", "cycles", GROUP_SYSTEM,
	  "Cycles with work in the command processor" },
	{ "PERF_RBBM_STATUS_MASKED", "cycles", GROUP_SYSTEM,
	  "Cycles with work anywhere in the GPU" },
	{ "PERF_RBBM_US_STATUS_MASKED", "cycles", GROUP_SYSTEM,
	  "Cycles with work anywhere in the GPU" },
	{ "PERF_CP_NUM_PREEMPTIONS", "count", GROUP_SYSTEM,
	  "Preemptions that the command processor saw" },
	{ "PERF_SP_BUSY_CYCLES", "cycles", GROUP_COMPUTE, "Shader core cycles with work" },
	{ "PERF_SP_NON_EXECUTION_CYCLES", "cycles", GROUP_COMPUTE,
	  "Shader core cycles with waves but none running" },
	{ "PERF_SP_ALU_WORKING_CYCLES", "cycles", GROUP_COMPUTE, "Cycles with an ALU working" },
	{ "PERF_SP_EFU_WORKING_CYCLES", "cycles", GROUP_COMPUTE,
	  "Cycles with a transcendental unit working" },
	{ "PERF_SP_ANY_EU_WORKING_VS_STAGE", "cycles", GROUP_VERTICES,
	  "Cycles spent executing vertex shaders" },
	{ "PERF_SP_ANY_EU_WORKING_FS_STAGE", "cycles", GROUP_FRAGMENTS,
	  "Cycles spent executing in the fragment stage" },
	{ "PERF_SP_ANY_EU_WORKING_CS_STAGE", "cycles", GROUP_COMPUTE,
	  "Cycles spent executing compute shaders" },
	{ "PERF_SP_PIXELS", "count", GROUP_FRAGMENTS, "Fragments shaded" },
	{ "PERF_SP_VS_STAGE_FULL_ALU_INSTRUCTIONS", "count", GROUP_VERTICES,
	  "Vertex ALU instructions at 32 bits" },
	{ "PERF_SP_VS_STAGE_EFU_INSTRUCTIONS", "count", GROUP_VERTICES,
	  "Vertex transcendental instructions" },
	{ "PERF_SP_FS_STAGE_FULL_ALU_INSTRUCTIONS", "count", GROUP_FRAGMENTS,
	  "Fragment ALU instructions at 32 bits" },
	{ "PERF_SP_FS_STAGE_HALF_ALU_INSTRUCTIONS", "count", GROUP_FRAGMENTS,
	  "Fragment ALU instructions at 16 bits" },
	{ "PERF_SP_FS_STAGE_EFU_INSTRUCTIONS", "count", GROUP_FRAGMENTS,
	  "Fragment transcendental instructions" },
	{ "PERF_SP_STALL_CYCLES_TP", "cycles", GROUP_FRAGMENTS,
	  "Cycles that shaders waited for a texture unit" },
	{ "PERF_SP_WAVE_CONTEXTS", "count", GROUP_COMPUTE, "Waves resident, added up each cycle" },
	{ "PERF_SP_WAVE_CONTEXT_CYCLES", "cycles", GROUP_COMPUTE, "Cycles with a wave resident" },
	{ "PERF_SP_ICL1_MISSES", "count", GROUP_COMPUTE,
	  "Instruction fetches that missed level 1" },
	{ "PERF_SP_ICL1_REQUESTS", "count", GROUP_COMPUTE, "Instruction fetches from level 1" },
	{ "PERF_PC_VS_INVOCATIONS", "count", GROUP_VERTICES, "Vertices shaded" },
	{ "PERF_PC_S_VS_INVOCATIONS", "count", GROUP_VERTICES, "Vertices shaded" },
	{ "PERF_PC_VERTEX_HITS", "count", GROUP_VERTICES,
	  "Vertices found in the post-transform cache" },
	{ "PERF_PC_S_VERTEX_HITS", "count", GROUP_VERTICES,
	  "Vertices found in the post-transform cache" },
	{ "PERF_PC_STALL_CYCLES_VFD", "cycles", GROUP_VERTICES,
	  "Cycles spent waiting for vertex fetch" },
	{ "PERF_PC_S_STALL_CYCLES_VFD", "cycles", GROUP_VERTICES,
	  "Cycles spent waiting for vertex fetch" },
	{ "PERF_HLSQ_QUADS", "count", GROUP_FRAGMENTS, "Quads of 2x2 fragments sent for shading" },
	{ "PERF_TP_BUSY_CYCLES", "cycles", GROUP_FRAGMENTS, "Texture unit cycles with work" },
	{ "PERF_TP_OUTPUT_PIXELS", "count", GROUP_FRAGMENTS, "Texture samples returned" },
	{ "PERF_TP_OUTPUT_PIXELS_POINT", "count", GROUP_FRAGMENTS,
	  "Texture samples with nearest filtering" },
	{ "PERF_TP_OUTPUT_PIXELS_BILINEAR", "count", GROUP_FRAGMENTS,
	  "Texture samples with bilinear filtering" },
	{ "PERF_TP_OUTPUT_PIXELS_ANISO", "count", GROUP_FRAGMENTS,
	  "Texture samples with anisotropic filtering" },
	{ "PERF_TP_OUTPUT_PIXELS_ZERO_LOD", "count", GROUP_FRAGMENTS,
	  "Texture samples from mip level 0" },
	{ "PERF_TP_L1_CACHELINE_MISSES", "count", GROUP_MEMORY,
	  "Texture line requests that missed level 1" },
	{ "PERF_TP_L1_CACHELINE_REQUESTS", "count", GROUP_MEMORY,
	  "Texture line requests to level 1" },
	{ "PERF_UCHE_READ_REQUESTS_TP", "count", GROUP_MEMORY, "Texture reads sent to level 2" },
	{ "PERF_UCHE_VBIF_READ_BEATS_TP", "beats", GROUP_MEMORY,
	  "Beats of texture data read from memory" },
	{ "PERF_UCHE_VBIF_READ_BEATS_VFD", "beats", GROUP_MEMORY,
	  "Beats of vertex data read from memory" },
	{ "PERF_UCHE_VBIF_READ_BEATS_SP", "beats", GROUP_MEMORY,
	  "Beats of buffer data that shaders read from memory" },
	{ "PERF_UCHE_EVICTS", "count", GROUP_MEMORY, "Lines written back from level 2" },
	{ "PERF_UCHE_STALL_CYCLES_VBIF", "cycles", GROUP_MEMORY,
	  "Cycles that level 2 waited for the memory bus" },
	{ "PERF_UCHE_STALL_CYCLES_ARBITER", "cycles", GROUP_MEMORY,
	  "Cycles that level 2 waited for its bus arbiter" },
	{ "PERF_UCHE_VBIF_LATENCY_CYCLES", "cycles", GROUP_MEMORY,
	  "Cycles that the timed memory requests took" },
	{ "PERF_UCHE_VBIF_LATENCY_SAMPLES", "count", GROUP_MEMORY,
	  "Memory requests that were timed" },
	{ "PERF_CMPDECMP_VBIF_READ_DATA", "beats", GROUP_MEMORY,
	  "Beats of compressed data read from memory" },
	{ "PERF_TSE_INPUT_PRIM", "count", GROUP_PRIMITIVES, "Primitives entering setup" },
	{ "PERF_TSE_BE_INPUT_PRIM", "count", GROUP_PRIMITIVES, "Primitives entering setup" },
	{ "PERF_TSE_TRIVAL_REJ_PRIM", "count", GROUP_PRIMITIVES, "Primitives discarded outright" },
	{ "PERF_TSE_BE_TRIVAL_REJ_PRIM", "count", GROUP_PRIMITIVES,
	  "Primitives discarded outright" },
	{ "PERF_TSE_CLIPPED_PRIM", "count", GROUP_PRIMITIVES, "Primitives clipped" },
	{ "PERF_TSE_BE_CLIPPED_PRIM", "count", GROUP_PRIMITIVES, "Primitives clipped" },
	{ "PERF_TSE_OUTPUT_VISIBLE_PRIM", "count", GROUP_PRIMITIVES,
	  "Visible primitives leaving setup" },
	{ "PERF_TSE_BE_OUTPUT_VISIBLE_PRIM", "count", GROUP_PRIMITIVES,
	  "Visible primitives leaving setup" },
	{ "PERF_LRZ_TOTAL_PIXEL", "count", GROUP_FRAGMENTS, "Pixels given the coarse depth test" },
	{ "PERF_LRZ_VISIBLE_PIXEL_AFTER_LRZ", "count", GROUP_FRAGMENTS,
	  "Pixels that passed the coarse depth test" },
};

bool adreno_describe(const char *name, struct catalog_counter *about, uint32_t *id)
{
	const char *dot = strchr(name, '.');

	for (uint32_t i = 0; i < ARRAY_SIZE(inputs); i++) {
		const struct input *input = &inputs[i];

		if (strcmp(input->symbol, dot ? dot + 1 : name) != 0)
			continue;
		*about = (struct catalog_counter){ .symbol = input->symbol,
						   .unit = input->unit,
						   .group = group_name(input->group),
						   .description = input->description };
		*id = FIRST_ID + 2 * i + (dot != nullptr);
		return true;
	}
	return false;
}
