/* Makes a scene of each sample: frames that take as many cycles a second, and count as much. */
#include "base/array.h"
#include "base/clock.h"
#include "sim/bundle_values.h"
#include "sim/rates.h"
#include "sim/replay.h"

#include <stdio.h>
#include <string.h>

#define SCENE_FRAMES 6
#define FRAME_NS (20 * NS_PER_MS)
#define MAX_RATE 10000
#define MAX_CELSIUS 200
#define THROTTLED_PERCENT 50

struct scene {
	struct sim_gpu *gpu;
	uint32_t number;
	json_object *counters;
	json_object *cores;
	double busy_cycles;
};

static void set_rate(const struct scene *scene, uint32_t counter, double count)
{
	double rate = scene->busy_cycles > 0 ? fmin(count / scene->busy_cycles, MAX_RATE) : 0;

	for (enum stage stage = 0; stage < JOB_STAGES; stage++)
		scene->gpu->rates[ACTIVITY_OF(scene->number, stage)][counter] = rate;
}

static double block_count(const struct scene *scene, struct dump_block block, const char *symbol)
{
	char name[128];

	snprintf(name, sizeof(name), "%s.%s%u", symbol,
		 block.type == MALI_BLOCK_CORE ? "core" : "slice", block.instance);
	return bundle_number(scene->cores, name);
}

/* The two feeds' intervals differ a little, so the cores feed only says how a sum was shared. */
static double block_share(const struct scene *scene, struct dump_block block, const char *symbol)
{
	const struct panfrost *panfrost = &scene->gpu->panfrost;
	double sum = 0;
	double peers = 0;

	for (uint32_t i = 0; i < panfrost->block_count; i++) {
		if (panfrost->blocks[i].type == block.type) {
			sum += block_count(scene, panfrost->blocks[i], symbol);
			peers++;
		}
	}
	return sum > 0 ? block_count(scene, block, symbol) / sum : 1 / peers;
}

static void set_mali_rates(const struct scene *scene)
{
	const struct panfrost *panfrost = &scene->gpu->panfrost;
	const struct mali_model *model = mali_symbols_of(&scene->gpu->hardware);

	for (uint32_t i = 0; i < panfrost->block_count * MALI_BLOCK_WORDS; i++) {
		struct dump_block block = panfrost->blocks[i / MALI_BLOCK_WORDS];
		struct mali_counter counter;

		if (block.type != MALI_HOLE &&
		    mali_get_counter(model, block.type, i % MALI_BLOCK_WORDS, &counter))
			set_rate(scene, i,
				 bundle_number(scene->counters, counter.about.symbol) *
					 block_share(scene, block, counter.about.symbol));
		else
			set_rate(scene, i, 0);
	}
}

static void set_adreno_rates(const struct scene *scene)
{
	const struct adreno *adreno = &scene->gpu->adreno;
	struct adreno_countable countable;

	for (uint32_t i = 0; i < adreno->group_count * ADRENO_SELECTORS; i++)
		if (adreno_get_countable(adreno->generation, i / ADRENO_SELECTORS,
					 i % ADRENO_SELECTORS, &countable) &&
		    strcmp(countable.name, ADRENO_CLOCK_COUNTABLE) != 0)
			set_rate(scene, i, bundle_number(scene->counters, countable.name));
}

static void add_scene(struct sim_gpu *gpu, json_object *source, uint32_t number)
{
	bool mali = gpu->hardware.driver == SIM_PANFROST;
	struct timeline *timeline = &gpu->timeline;
	struct scene scene = { gpu, number, bundle_values(source, "counters", number),
			       bundle_values(source, "cores", number), 0 };
	double measured_ns =
		bundle_number(bundle_sample(source, "counters", number), "measured_ns");

	scene.busy_cycles =
		bundle_number(scene.counters,
			      mali ? "GPU_ACTIVE" : adreno_busy_countable(gpu->adreno.generation));
	timeline->loads[number] =
		fmin(1, scene.busy_cycles * NS_PER_S /
				(fmax(measured_ns, 1) * (double)timeline->top_hz));
	timeline->scene_count = number + 1;
	(mali ? set_mali_rates : set_adreno_rates)(&scene);
}

/* fmax() passes over the NaN of an engine that this GPU lacks. */
static double engine_share(json_object *source, const char *name, const char *other_name)
{
	return fmax(0, fmax(bundle_device_mean(source, name),
			    bundle_device_mean(source, other_name))) /
	       100;
}

static void replay_device(struct sim_gpu *gpu, json_object *source)
{
	struct timeline *timeline = &gpu->timeline;
	double clock_hz = bundle_device_mean(source, "clock_mean");
	double celsius = bundle_device_mean(source, "temperature");
	double geometry = engine_share(source, "engine_vertex_tiler_busy", "engine_bin_busy");
	double fragment = engine_share(source, "engine_fragment_busy", "engine_render_busy");
	double busy = fmax(geometry + fragment, bundle_device_mean(source, "engine_busy") / 100);

	if (clock_hz >= CLOCK_MIN_HZ && clock_hz <= CLOCK_MAX_HZ)
		gpu->wanted_hz = (uint64_t)clock_hz;
	if (celsius <= MAX_CELSIUS)
		gpu->millicelsius = (int32_t)(celsius * 1000);
	gpu->cooling_state = bundle_device_mean(source, "throttled") >= THROTTLED_PERCENT;
	if (geometry + fragment > 0)
		timeline->geometry_share = geometry / (geometry + fragment);
	timeline->loads[0] = fmin(1, busy) * (double)gpu->wanted_hz / (double)timeline->top_hz;
}

void replay_samples(const struct replay *replay, uint32_t index, struct sim_gpu *gpu)
{
	json_object *source = replay->gpus[index];
	bool counts = gpu->hardware.driver == SIM_PANFROST ||
		      (gpu->hardware.driver == SIM_MSM && gpu->adreno.group_count);

	gpu->timeline.variation = 0;
	gpu->timeline.frame_ns = FRAME_NS;
	gpu->timeline.scene_frames = SCENE_FRAMES;
	replay_device(gpu, source);
	/* With no samples, scene 0 is empty: better silent counters than invented ones. */
	for (uint32_t i = 0;
	     counts && i < SCENE_MAX && (!i || bundle_sample(source, "counters", i)); i++)
		add_scene(gpu, source, i);
	sim_apply_controls(gpu);
}
