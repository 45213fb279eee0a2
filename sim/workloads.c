#include "sim/workloads.h"

#include "base/array.h"
#include "base/clock.h"

#define WARM_MILLICELSIUS 52500
#define HOT_MILLICELSIUS 91250
#define HOT_COOLING_STATE 2

#define FRAMES(rate, share, stray, vertices)                                                       \
	.fps = (rate), .load = (share), .variation = (stray), .geometry = (vertices)
#define UNITS(alu, texture, bus, layers)                                                           \
	.arithmetic = (alu), .texturing = (texture), .memory = (bus), .overdraw = (layers)
#define BALANCED_UNITS UNITS(0.48, 0.36, 0.18, 1.9)

/* clang-format off */
static const struct workload workloads[] = {
	{ "game", "60 frames a second, with a load that swells and falls around 62%",
	  FRAMES(60, 0.62, 0.3, 0.25), BALANCED_UNITS },
	{ "steady", "equal frames: busy for 10 ms in every 20 at the top clock",
	  FRAMES(50, 0.5, 0, 0.25), BALANCED_UNITS },
	{ "idle", "no work, so the GPU sleeps",
	  FRAMES(60, 0, 0, 0.25), BALANCED_UNITS },
	{ "sleepy", "busy for 50 ms in every 400, and asleep for most of the rest",
	  FRAMES(2.5, 0.125, 0, 0.25), BALANCED_UNITS },
	{ "not-gpu-bound", "a game that waits for the CPU",
	  FRAMES(38, 0.3, 0.2, 0.25), BALANCED_UNITS },
	{ "low-clock", "a governor that stays at the lowest clock under full load",
	  FRAMES(60, 0.8, 0.1, 0.42), BALANCED_UNITS, .lowest_clock = true },
	{ "throttled", "a hot board whose clock is capped",
	  FRAMES(60, 1.1, 0.1, 0.42), BALANCED_UNITS, .hot = true },
	{ "fragment", "many layers of cheap, blended pixels",
	  FRAMES(60, 1.5, 0.1, 0.08), UNITS(0.35, 0.3, 0.25, 5.5) },
	{ "geometry", "dense meshes of tiny triangles",
	  FRAMES(60, 1.5, 0.1, 0.84), UNITS(0.4, 0.25, 0.2, 1.4) },
	{ "arithmetic", "long lighting shaders",
	  FRAMES(60, 1.5, 0.1, 0.06), UNITS(0.94, 0.12, 0.08, 1.3) },
	{ "texture", "many anisotropic texture samples for each pixel",
	  FRAMES(60, 1.5, 0.1, 0.06), UNITS(0.25, 0.95, 0.35, 1.5) },
	{ "memory", "large uncompressed buffers that saturate the bus",
	  FRAMES(60, 1.5, 0.1, 0.12), UNITS(0.16, 0.22, 0.92, 1.6) },
	{ "unclear", "full load with no unit near its limit",
	  FRAMES(60, 0.95, 0.04, 0.42), BALANCED_UNITS },
	{ "bench", "noise for benchmarks, busy for 4 ms in every 16",
	  FRAMES(62.5, 0.25, 0, 0.25), BALANCED_UNITS, .noisy = true },
	{ "bench-busy", "the same noise, always busy",
	  FRAMES(62.5, 1, 0, 0.25), BALANCED_UNITS, .noisy = true },
};
/* clang-format on */

const struct workload *workloads_get(size_t position)
{
	return position < ARRAY_SIZE(workloads) ? &workloads[position] : nullptr;
}

void workload_apply(const struct workload *workload, struct sim_gpu *gpu)
{
	struct timeline *timeline = &gpu->timeline;

	timeline->frame_ns = (uint64_t)(NS_PER_S / workload->fps);
	timeline->loads[0] = workload->load;
	timeline->variation = workload->variation;
	timeline->geometry_share = workload->geometry;
	timeline->scene_count = timeline->scene_frames = 1;
	gpu->noisy = workload->noisy;
	gpu->wanted_hz =
		workload->lowest_clock ? gpu->hardware.clock_steps_hz[0] : timeline->top_hz;
	gpu->cooling_state = workload->hot ? HOT_COOLING_STATE : 0;
	gpu->millicelsius = workload->hot ? HOT_MILLICELSIUS : WARM_MILLICELSIUS;
}
