#include "tests/sim/truth.h"

#include "sim/model/drm.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Collected in memory, so that a slow reader never holds the board's lock. */
static FILE *out;

static void number(const char *key, uint64_t value)
{
	fprintf(out, "\"%s\":%" PRIu64 ",", key, value);
}

static void flag(const char *key, bool value)
{
	fprintf(out, "\"%s\":%s,", key, value ? "true" : "false");
}

static void text(const char *key, const char *value)
{
	fprintf(out, "\"%s\":\"%s\",", key, value);
}

/* Every member ends in a comma; the last one's is taken back. */
static void end(const char *bracket)
{
	fseek(out, -1, SEEK_CUR);
	fprintf(out, "%s,", bracket);
}

static void print_block(const struct sim_gpu *gpu, const struct mali_model *model,
			uint32_t position)
{
	static const char *const types[] = { "jm", "tiler", "l2", "core" };
	struct dump_block block = gpu->panfrost.blocks[position];

	fputc('{', out);
	text("type", types[block.type]);
	number("instance", block.instance);
	fputs("\"words\":[", out);
	for (uint32_t word = MALI_HEADER_WORDS; word < MALI_BLOCK_WORDS; word++) {
		struct mali_counter counter;
		bool named = model && mali_get_counter(model, block.type, word, &counter);

		fprintf(out, "[%u,\"%s\",%" PRIu64 "],", word, named ? counter.about.symbol : "",
			gpu->delivered[position * MALI_BLOCK_WORDS + word]);
	}
	end("]");
	end("}");
}

static void print_panfrost(const struct sim_gpu *gpu)
{
	const struct panfrost *panfrost = &gpu->panfrost;

	flag("counting", panfrost->owner != NO_FILE);
	number("unsampled_busy_ns", gpu->timeline.busy_ns - panfrost->cleared_busy_ns);
	number("enables", panfrost->enables);
	number("disables", panfrost->disables);
	number("bus_bytes", mali_bus_bytes(&gpu->hardware));
	number("dump_bytes", sizeof(uint32_t) * MALI_BLOCK_WORDS * panfrost->block_count);
	fputs("\"blocks\":[", out);
	for (uint32_t i = 0; i < panfrost->block_count; i++)
		if (panfrost->blocks[i].type != MALI_HOLE)
			print_block(gpu, mali_find_model(gpu->hardware.product_id), i);
	end("]");
}

/* With `all_work`, what the workload caused, whether or not anybody counted it. */
static void print_countables(const char *key, const struct sim_gpu *gpu, bool all_work)
{
	struct adreno_countable countable;

	fprintf(out, "\"%s\":{ ", key);
	for (uint32_t i = 0; i < gpu->adreno.group_count * ADRENO_SELECTORS; i++) {
		uint64_t total = all_work ? sim_counter_total(gpu, i) : gpu->delivered[i];

		if (total && adreno_get_countable(gpu->adreno.generation, i / ADRENO_SELECTORS,
						  i % ADRENO_SELECTORS, &countable))
			number(countable.name, total);
	}
	end("}");
}

static bool has_submitter(const struct sim_state *state, const struct sim_gpu *gpu)
{
	for (const struct sim_file *file = state->files; file < state->files + SIM_FILE_MAX; file++)
		if (file->open && &state->gpus[file->gpu] == gpu && file->msm.fence)
			return true;
	return false;
}

static void print_adreno(const struct sim_state *state, const struct sim_gpu *gpu)
{
	const struct adreno *adreno = &gpu->adreno;

	flag("counting", adreno->stream.file != NO_FILE || has_submitter(state, gpu));
	flag("streaming", adreno->stream.file != NO_FILE);
	flag("sysprof", adreno->sysprof_holds);
	number("unsampled_busy_ns", gpu->timeline.busy_ns - adreno->fetched_busy_ns);
	number("stream_period_ns", adreno->stream.period_ns);
	number("streams", adreno->streams);
	number("jobs", adreno->jobs);
	number("faults", adreno->faults);
	print_countables("counters", gpu, false);
	print_countables("work", gpu, true);
}

static void print_timeline(const struct timeline *timeline)
{
	flag("working", timeline->frames_left || timeline->stage != STAGE_REST);
	flag("powered", timeline->powered);
	number("monotonic_ns", timeline->now_ns);
	number("clock_hz", timeline->clock_hz);
	number("top_hz", timeline->top_hz);
	number("frames", timeline->frames_begun);
	number("busy_ns", timeline->busy_ns);
	number("geometry_job_ns", timeline->job_ns[STAGE_GEOMETRY]);
	number("fragment_job_ns", timeline->job_ns[STAGE_FRAGMENT]);
	number("powered_ns", timeline->powered_ns);
	number("wakes", timeline->wakes);
	number("suspends", timeline->suspends);
}

static void print_gpu(const struct sim_state *state, const struct sim_gpu *gpu)
{
	fputc('{', out);
	number("gpu_count", state->gpu_count);
	number("slept_ns", state->slept_ns);
	flag("unstable_ioctls", state->unstable_ioctls);
	number("switch_writes", state->switch_writes);
	number("violations", state->violations);
	text("first_violation", state->first_violation);
	text("driver", sim_driver_names[gpu->hardware.driver].platform);
	fprintf(out, "\"sysfs\":\"/sys/devices/platform/%s\",", gpu->hardware.device);
	fprintf(out, "\"render_minor\":%d,\"card_minor\":%d,", gpu->render_minor, gpu->card_minor);
	number("profiling", gpu->profiling);
	number("profiling_writes", gpu->profiling_writes);
	number("opens", gpu->opens);
	number("samples", gpu->samples);
	number("failed_samples", gpu->failed_samples);
	number("sampled_busy_ns", gpu->sampled_busy_ns);
	print_timeline(&gpu->timeline);
	if (gpu->hardware.driver == SIM_PANFROST)
		print_panfrost(gpu);
	if (gpu->hardware.driver == SIM_MSM)
		print_adreno(state, gpu);
	fseek(out, -1, SEEK_CUR);
	fputs("}\n", out);
}

void truth_print(struct sim_board *board, uint32_t index)
{
	char *json = nullptr;
	size_t bytes = 0;

	out = open_memstream(&json, &bytes);
	if (!out)
		abort();
	sim_lock(board);
	sim_drm_reap(board);
	print_gpu(board->state, &board->state->gpus[index]);
	sim_unlock(board);
	fclose(out);
	fwrite(json, 1, bytes, stdout);
	free(json);
}
