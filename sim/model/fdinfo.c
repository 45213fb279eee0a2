/* What each driver, in each kernel, says about a client in /proc/PID/fdinfo. */
#include "base/array.h"
#include "sim/model/live.h"

#include <inttypes.h>

#define PANTHOR_OWN_KIB 16480
#define KIB_PER_MIB 1024

struct engine_use {
	uint64_t ns;
	uint64_t cycles;
};

static struct engine_use stage_use(const struct sim_gpu *gpu, const struct live_client *client,
				   enum stage stage)
{
	uint64_t ns = gpu->timeline.job_ns[stage];
	uint64_t own_ns = (ns - MIN(ns, client->earlier_job_ns[stage])) * client->percent / 100;
	double cycles_per_ns = ns ? (double)gpu->timeline.job_cycles[stage] / (double)ns : 0;

	return (struct engine_use){ own_ns, (uint64_t)((double)own_ns * cycles_per_ns) };
}

static struct engine_use whole_use(const struct sim_gpu *gpu, const struct live_client *client)
{
	struct engine_use geometry = stage_use(gpu, client, STAGE_GEOMETRY);
	struct engine_use fragment = stage_use(gpu, client, STAGE_FRAGMENT);

	return (struct engine_use){ geometry.ns + fragment.ns, geometry.cycles + fragment.cycles };
}

static void print_time(struct live_text *out, const char *engine, struct engine_use use)
{
	live_print(out, "drm-engine-%s:\t%" PRIu64 " ns\n", engine, use.ns);
}

static void print_cycles(struct live_text *out, const char *engine, struct engine_use use)
{
	live_print(out, "drm-cycles-%s:\t%" PRIu64 "\n", engine, use.cycles);
}

static void print_clocks(struct live_text *out, const char *engine, const struct sim_gpu *gpu)
{
	live_print(out, "drm-maxfreq-%s:\t%" PRIu64 " Hz\n", engine, gpu->timeline.top_hz);
	if (gpu->hardware.driver != SIM_MSM)
		live_print(out, "drm-curfreq-%s:\t%" PRIu64 " Hz\n", engine,
			   gpu->timeline.clock_hz);
}

/* The kernel picks the largest unit that divides the size. */
static void print_size(struct live_text *out, const char *key, uint64_t kib)
{
	if (!kib)
		live_print(out, "%s-memory:\t0\n", key);
	else if (kib % KIB_PER_MIB)
		live_print(out, "%s-memory:\t%" PRIu64 " KiB\n", key, kib);
	else
		live_print(out, "%s-memory:\t%" PRIu64 " MiB\n", key, kib / KIB_PER_MIB);
}

static void print_memory(struct live_text *out, const struct live_client *client)
{
	print_size(out, "drm-total", client->memory_kib);
	print_size(out, "drm-shared", 0);
	print_size(out, "drm-active", 0);
	print_size(out, "drm-resident", client->memory_kib);
	print_size(out, "drm-purgeable", 0);
}

static void print_panfrost(struct live_text *out, const struct sim_gpu *gpu,
			   const struct live_client *client)
{
	static const char *const engines[JOB_STAGES] = { "vertex-tiler", "fragment" };

	for (int stage = STAGE_FRAGMENT; stage >= STAGE_GEOMETRY; stage--) {
		struct engine_use use = stage_use(gpu, client, (enum stage)stage);

		if (gpu->profiling) {
			print_time(out, engines[stage], use);
			print_cycles(out, engines[stage], use);
		}
		print_clocks(out, engines[stage], gpu);
	}
}

static void print_panthor(struct live_text *out, const struct sim_gpu *gpu,
			  const struct live_client *client)
{
	if (gpu->profiling & PANTHOR_PROFILE_TIME)
		print_time(out, "panthor", whole_use(gpu, client));
	if (gpu->profiling & PANTHOR_PROFILE_CYCLES)
		print_cycles(out, "panthor", whole_use(gpu, client));
	print_clocks(out, "panthor", gpu);
	print_size(out, "panthor-resident", PANTHOR_OWN_KIB);
	print_size(out, "panthor-active", 0);
}

static void print_msm(struct live_text *out, const struct sim_gpu *gpu,
		      const struct live_client *client)
{
	struct engine_use use = { 0, 0 };

	if (gpu->adreno.generation != ADRENO_A5XX)
		use = whole_use(gpu, client);
	print_time(out, "gpu", use);
	print_cycles(out, "gpu", use);
	print_clocks(out, "gpu", gpu);
}

static void print_v3d(struct live_text *out, const struct sim_gpu *gpu,
		      const struct live_client *client)
{
	static const char *const unused[] = { "tfu", "csd", "cache_clean", "cpu" };

	print_time(out, "bin", stage_use(gpu, client, STAGE_GEOMETRY));
	print_time(out, "render", stage_use(gpu, client, STAGE_FRAGMENT));
	for (size_t i = 0; i < ARRAY_SIZE(unused); i++)
		print_time(out, unused[i], (struct engine_use){ 0, 0 });
}

void fdinfo_print(struct live_text *out, const struct sim_gpu *gpu,
		  const struct live_client *client)
{
	static const struct {
		uint32_t first_kernel;
		void (*print)(struct live_text *, const struct sim_gpu *,
			      const struct live_client *);
	} drivers[SIM_DRIVER_COUNT] = {
		[SIM_PANFROST] = { LINUX(6, 12), print_panfrost },
		[SIM_MSM] = { LINUX(6, 1), print_msm },
		[SIM_PANTHOR] = { LINUX(7, 2), print_panthor },
		[SIM_V3D] = { LINUX(6, 12), print_v3d },
	};
	enum sim_driver driver = gpu->hardware.driver;

	live_print(out, "pos:\t0\nflags:\t02400002\nmnt_id:\t24\nino:\t531\n");
	if (!gpu->bound || !drivers[driver].print ||
	    gpu->hardware.kernel < drivers[driver].first_kernel)
		return;
	live_print(out, "drm-driver:\t%s\ndrm-client-id:\t%" PRIu64 "\n",
		   sim_driver_names[driver].drm, client->id);
	drivers[driver].print(out, gpu, client);
	if (gpu->hardware.kernel >= LINUX(6, 12))
		print_memory(out, client);
}
