/* The rules behind verdicts. docs/verdicts.md lists them too. */
#include "cli/summary/verdict.h"

static const struct verdict not_gpu_bound = {
	"not-gpu-bound", STAGE_LOAD, "not GPU-bound",
	"The GPU has time to spare. Look at the CPU (--threads), vsync, a frame cap, or waits such "
	"as glFinish and read-backs."
};

static const struct verdict throttled = {
	"throttled", STAGE_CLOCK, "thermally throttled",
	"Heat is holding the clock down. Improve the cooling, or cap the frame rate, before tuning "
	"anything else."
};

static const struct verdict low_clock = {
	"low-clock", STAGE_CLOCK, "held at a low clock",
	"The GPU is busy but not at its speed. Check the governor and max_freq in "
	"/sys/class/devfreq/."
};

static const struct verdict memory = {
	"memory", STAGE_LIMIT, "limited by memory",
	"The GPU waits for the memory bus. Compress and mipmap textures, use smaller formats, and "
	"clear or invalidate render targets so that they are not loaded and stored."
};

static const struct verdict texture = {
	"texture", STAGE_LIMIT, "limited by texturing",
	"The texture units are the busiest part. Take fewer samples, and prefer bilinear filtering "
	"to trilinear or anisotropic."
};

static const struct verdict arithmetic = {
	"arithmetic", STAGE_LIMIT, "limited by arithmetic",
	"The shader cores are busy calculating. Use mediump, simplify the costliest shader, or "
	"move work from fragments to vertices."
};

static const struct verdict geometry = {
	"geometry", STAGE_LIMIT, "limited by geometry",
	"Vertex work (on Mali, with tiling and compute) takes longest. Draw fewer triangles, cull "
	"earlier, and pack vertex attributes."
};

static const struct verdict fragment = {
	"fragment", STAGE_LIMIT, "limited by fragment work",
	"Filling pixels takes longest. Lower the resolution, cut overdraw and blending, and draw "
	"opaque things front to back."
};

static const struct verdict unclear_balanced = {
	"unclear", STAGE_UNCLEAR, "unclear",
	"The GPU is the limit, but no one part of it stands out. Record a trace to look at single "
	"frames."
};

static const struct verdict unclear_without_counters = {
	"unclear", STAGE_UNCLEAR, "unclear",
	"The GPU is the limit, but only hardware counters can say which part of it. If "
	"'gpuring list' shows any, add --counters '*'."
};

static const struct verdict unclear_engines = {
	"unclear", STAGE_UNCLEAR, "unclear",
	"No one engine is full, but together they fill the time. If they wait for each other, the "
	"GPU is the limit: see whether a lower resolution raises the frame rate."
};

static const struct verdict unclear_phases = {
	"unclear", STAGE_UNCLEAR, "unclear",
	"The GPU was the limit for only part of the run. Measure the slow part alone, with "
	"--duration while it runs."
};

static const struct verdict unclear_middling = {
	"unclear", STAGE_UNCLEAR, "unclear",
	"The GPU is neither idle nor full. It may limit some frames, or take turns with the CPU; "
	"--frames shows the worst."
};

static const struct verdict unclear_without_load = {
	"unclear", STAGE_UNCLEAR, "unclear",
	"Neither gpu_busy nor engine_busy was measured for most of the run. Add --counters '*', "
	"or see what 'gpuring doctor' says about them."
};

/* clang-format off */
#define REACHES(field, percent) { field, AT_LEAST, percent, nullptr }
#define UNDER(field, percent) { field, BELOW, percent, nullptr }
#define OUTWEIGHS(field, other) { field, AT_LEAST, 1, other }
#define LACKS(field) { field, UNKNOWN, 0, nullptr }
#define FULL REACHES(RULE_LOAD, SATURATED_PERCENT)

const struct rule verdict_rules[] = {
	{ &not_gpu_bound, { UNDER(RULE_MOST_LOAD, 70), UNDER("saturated", 25) } },

	{ &throttled, { REACHES(RULE_MOST_LOAD, 70), REACHES("throttled", 10) } },
	{ &throttled, { REACHES("saturated", 25), REACHES("throttled", 10) } },
	{ &low_clock, { FULL, { "clock_mean", BELOW, 0.7, "clock_top" } } },

	/* Mali */
	{ &memory, { FULL, REACHES("ext_read_stall", 20) } },
	{ &memory, { FULL, REACHES("ext_write_stall", 20) } },
	{ &texture, { FULL, REACHES("core_exec_util", 50), REACHES("texture_util", 70),
		      OUTWEIGHS("texture_util", "alu_util") } },
	{ &arithmetic, { FULL, REACHES("core_exec_util", 50), REACHES("alu_util", 70) } },
	{ &geometry, { FULL, REACHES("nonfrag_queue_util", 70),
		       OUTWEIGHS("nonfrag_queue_util", "frag_queue_util") } },
	{ &fragment, { FULL, REACHES("frag_queue_util", 70) } },

	/* Adreno */
	{ &memory, { FULL, REACHES("mem_stall", 20) } },
	{ &texture, { FULL, REACHES("tex_busy", 70), OUTWEIGHS("tex_busy", "alu_active") } },
	{ &arithmetic, { FULL, REACHES("shader_busy", 50), REACHES("alu_active", 70) } },
	{ &geometry, { FULL, REACHES("shader_busy", 50), REACHES("vertex_share", 50) } },
	{ &geometry, { FULL, REACHES("vertex_stall", 40) } },
	{ &fragment, { FULL, REACHES("shader_busy", 50), REACHES("fragment_share", 70) } },
	{ &fragment, { FULL, LACKS("fragment_share"), REACHES("shader_busy", 50),
		       { "vs_instr_rate", BELOW, 0.25, "fs_instr_rate" } } },

	/* Without counters: panfrost's and v3d's engines */
	{ &geometry, { FULL, REACHES("engine_vertex_tiler_busy", 85),
		       OUTWEIGHS("engine_vertex_tiler_busy", "engine_fragment_busy") } },
	{ &fragment, { FULL, REACHES("engine_fragment_busy", 85) } },
	{ &geometry, { FULL, REACHES("engine_bin_busy", 85),
		       OUTWEIGHS("engine_bin_busy", "engine_render_busy") } },
	{ &fragment, { FULL, REACHES("engine_render_busy", 85),
		       OUTWEIGHS("engine_render_busy", "engine_bin_busy") } },

	{ &unclear_balanced, { FULL, UNDER("frag_queue_util", 70) } },
	{ &unclear_balanced, { FULL, UNDER("alu_active", 70) } },
	{ &unclear_without_counters, { FULL } },
	{ &unclear_engines, { REACHES(RULE_MOST_LOAD, SATURATED_PERCENT) } },
	{ &unclear_phases, { UNDER(RULE_LOAD, SATURATED_PERCENT), REACHES("saturated", 25) } },
	{ &unclear_middling, { REACHES(RULE_MOST_LOAD, 70), UNDER(RULE_LOAD, SATURATED_PERCENT) } },
	{ .verdict = &unclear_without_load },
	{},
};
/* clang-format on */
