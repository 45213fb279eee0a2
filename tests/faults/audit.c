#include "tests/faults/audit.h"

#include "catalog/adreno.h"
#include "catalog/mali.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* An Adreno's times come from its own 19.2 MHz clock, and a wake-up's edges are 1 µs wide. */
#define TIME_SLACK_NS (2 * NS_PER_US)
/* The model's two clients get shares of each job, rounded down. */
#define ROUNDING_NS 2

/* The model at one time. */
struct moment {
	uint64_t ts_ns;
	uint64_t slept_ns;
	uint64_t woke_ns;
	uint64_t count;	    /* all that the audited counter has counted */
	uint64_t delivered; /* the part of it that reached the sampler */
	uint64_t job_ns;
};

/* The model's moments on either side of a time, or at it. */
struct bracket {
	const struct moment *earliest;
	const struct moment *latest;
};

struct audit_coverage audit_coverage;
static struct moment *moments;
static size_t moment_count;
static uint32_t counter;

static bool is_mali(void)
{
	return world.gpu->hardware.driver == SIM_PANFROST;
}

const char *audit_field(enum gpuring_feed feed)
{
	if (feed == GPURING_FEED_COUNTERS)
		return is_mali() ? "GPU_ACTIVE"
				 : adreno_busy_countable(world.gpu->adreno.generation);
	return is_mali() ? "ENGINE_FRAGMENT_NS" : "ENGINE_GPU_NS";
}

static void note_moment(void)
{
	const uint64_t *job_ns = world.gpu->timeline.job_ns;

	if (!moment_count || moments[moment_count - 1].ts_ns != boottime_ns())
		moments = array_grow(moments, moment_count++, sizeof(*moments));
	if (!moments)
		abort();
	moments[moment_count - 1] = (struct moment){
		.ts_ns = boottime_ns(),
		.slept_ns = world.board.state->slept_ns,
		.woke_ns = world.gpu->timeline.woke_ns,
		.count = sim_counter_total(world.gpu, counter),
		.delivered = world.gpu->delivered[counter],
		.job_ns = job_ns[STAGE_FRAGMENT] + (is_mali() ? 0 : job_ns[STAGE_GEOMETRY]),
	};
}

static uint32_t find_mali_counter(const char *symbol)
{
	const struct mali_model *model = mali_find_model(world.gpu->hardware.product_id);
	struct mali_counter found;
	uint32_t block = 0;
	uint32_t word = MALI_HEADER_WORDS;

	while (world.gpu->panfrost.blocks[block].type != MALI_BLOCK_JOB_MANAGER)
		block++;
	while (!mali_get_counter(model, MALI_BLOCK_JOB_MANAGER, word, &found) ||
	       strcmp(found.about.symbol, symbol) != 0)
		word++;
	return block * MALI_BLOCK_WORDS + word;
}

static uint32_t find_adreno_counter(const char *name)
{
	struct adreno_countable found;

	assert_true(adreno_find_countable(world.gpu->adreno.generation, name, &found));
	return ADRENO_COUNTER(found.group, found.selector);
}

void audit_watch_model(void)
{
	counter = (is_mali() ? find_mali_counter
			     : find_adreno_counter)(audit_field(GPURING_FEED_COUNTERS));
	moment_count = 0;
	world.on_change = note_moment;
	note_moment();
}

static size_t first_moment_from(uint64_t ts_ns)
{
	size_t low = 0;

	for (size_t high = moment_count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (moments[middle].ts_ns < ts_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct bracket bracket_of(uint64_t ts_ns)
{
	size_t first = first_moment_from(ts_ns - TIME_SLACK_NS);
	size_t end = first_moment_from(ts_ns + TIME_SLACK_NS + 1);

	assert_true(end > 0 && first < moment_count);
	return (struct bracket){ &moments[MIN(first, end - 1)], &moments[MAX(first, end - 1)] };
}

static double work_between(const struct audit *audit, const struct moment *from,
			   const struct moment *to, bool partly_measured)
{
	if (audit->feed != GPURING_FEED_COUNTERS)
		return (double)to->job_ns - (double)from->job_ns;
	if (partly_measured)
		return (double)to->delivered - (double)from->delivered;
	return (double)to->count - (double)from->count;
}

/* Only a Mali's model knows which part of a partly measured interval the sampler was given. */
static void check_value(const struct audit *audit, const struct gpuring_sample *sample,
			struct bracket start, struct bracket end, double value)
{
	bool partly = sample->unmeasured_ns && is_mali() && audit->feed == GPURING_FEED_COUNTERS;
	double slack = audit->feed == GPURING_FEED_COUNTERS ? 0 : ROUNDING_NS;
	double most = work_between(audit, start.earliest, end.latest, partly);
	double least = sample->unmeasured_ns && !partly
			       ? 0
			       : work_between(audit, start.latest, end.earliest, partly);

	/* Each gap rounds the shares anew. */
	if (sample->unmeasured_ns)
		slack *= 1 + (double)sample->dur_ns / (double)NS_PER_MS;
	if (!(value >= least - slack && value <= most + slack))
		fail_msg("feed %d has %.0f over %" PRIu64 " ns (%" PRIu64
			 " unmeasured) up to %" PRIu64 "; the model has %.0f to %.0f",
			 audit->feed, value, sample->dur_ns, sample->unmeasured_ns, sample->ts_ns,
			 least, most);
	audit_coverage.exact_intervals += least == most && least > 0;
}

/* An Adreno's countables have no value for a time that includes a power-up. */
static bool may_be_absent(const struct audit *audit, struct bracket start, struct bracket end)
{
	return !is_mali() && audit->feed == GPURING_FEED_COUNTERS &&
	       end.latest->woke_ns >= start.earliest->ts_ns - start.earliest->slept_ns;
}

void sums_add(struct sums *sums, uint64_t ts_ns, uint64_t dur_ns, uint64_t unmeasured_ns,
	      double value)
{
	assert_int_equal(ts_ns - dur_ns, sums->end_ns);
	assert_true(ts_ns > sums->end_ns && unmeasured_ns <= dur_ns);
	sums->end_ns = ts_ns;
	sums->measured_ns += dur_ns - unmeasured_ns;
	sums->unmeasured_ns += unmeasured_ns;
	if (!isnan(value))
		sums->total += (uint64_t)value;
}

static void audit_interval(struct audit *audit, const struct gpuring_sample *sample, double value)
{
	struct bracket start = bracket_of(sample->ts_ns - sample->dur_ns);
	struct bracket end = bracket_of(sample->ts_ns);
	bool is_gap = sample->unmeasured_ns == sample->dur_ns;

	assert_int_equal(sample->type == GPURING_SAMPLE_GAP, is_gap);
	assert_int_equal(sample->cause != GPURING_CAUSE_NONE, sample->unmeasured_ns > 0);
	if (end.earliest->slept_ns > start.latest->slept_ns + sample->unmeasured_ns)
		fail_msg("feed %d counts a suspend before %" PRIu64 " as measured", audit->feed,
			 sample->ts_ns);
	if (is_gap)
		assert_true(isnan(value));
	else if (!isnan(value) || !may_be_absent(audit, start, end))
		check_value(audit, sample, start, end, value);
	sums_add(&audit->sums, sample->ts_ns, sample->dur_ns, sample->unmeasured_ns, value);
	audit->last_was_measured = !sample->unmeasured_ns;
	audit_coverage.lapped_intervals += sample->lost_records > 0;
	audit_coverage.causes |= 1U << sample->cause;
}

void audit_sample(struct audit *audit, const struct gpuring_sample *sample, double value)
{
	if (sample->type == GPURING_SAMPLE_CLIENT) {
		audit->clients_total += value;
	} else if (sample->type == GPURING_SAMPLE_CGROUP) {
		audit->cgroups_total += value;
	} else if (sample->type == GPURING_SAMPLE_END) {
		audit_interval(audit, sample, audit->clients_total);
		assert_true(audit->cgroups_total == audit->clients_total);
		audit->clients_total = audit->cgroups_total = 0;
	} else {
		audit_interval(audit, sample, value);
	}
}
