/* gpu_busy in each interval against the model's busy time, across clock changes and a gap. */
#include "drivers/source.h"
#include "tests/faults/watcher.h"

#include <inttypes.h>

#define INTERVALS 3
#define CLOCK_CHANGES 6
#define SHORTEST_RUN_NS (3 * NS_PER_S)
#define MAX_DUMPS 4096
#define ROUNDING_NS 100
#define ROUNDING_HZ 10

static struct {
	uint64_t ts_ns;
	uint64_t busy_ns;
} dumps[MAX_DUMPS];
static size_t dump_count;
static uint64_t changes_ns[CLOCK_CHANGES];
static struct watcher watcher;
static uint64_t exact_ns; /* the time in intervals that had to match to a rounding error */

static void note_dump(void)
{
	if (dump_count && dumps[dump_count - 1].busy_ns == world.gpu->sampled_busy_ns)
		return;
	assert_true(dump_count < MAX_DUMPS);
	dumps[dump_count].ts_ns = boottime_ns();
	dumps[dump_count++].busy_ns = world.gpu->sampled_busy_ns;
}

static uint64_t busy_until(uint64_t ts_ns)
{
	size_t after = dump_count;

	while (after > 1 && dumps[after - 1].ts_ns > ts_ns)
		after--;
	return dumps[after - 1].busy_ns;
}

/* The clock halves or doubles, so the time before the sampler notices may count double. */
static uint64_t allowance_ns(uint64_t from_ns, uint64_t to_ns)
{
	uint64_t sum_ns = 0;

	for (size_t i = 0; i < CLOCK_CHANGES; i++) {
		uint64_t noticed_ns = changes_ns[i] + SOURCE_GLANCE_NS + NS_PER_MS;

		if (changes_ns[i] < to_ns && noticed_ns > from_ns)
			sum_ns += MIN(noticed_ns, to_ns) - MAX(changes_ns[i], from_ns);
	}
	return sum_ns;
}

static void check_batch(void)
{
	gpuring_reader_read(watcher.reader);
	for (const struct gpuring_sample *sample; (sample = gpuring_reader_next(watcher.reader));) {
		uint64_t from_ns = sample->ts_ns - sample->dur_ns;
		uint64_t measured_ns = sample->dur_ns - sample->unmeasured_ns;
		uint64_t true_ns = busy_until(sample->ts_ns) - busy_until(from_ns);
		uint64_t allowed_ns = allowance_ns(from_ns, sample->ts_ns);

		watcher.end_ns = sample->ts_ns;
		watcher.unmeasured_ns += sample->unmeasured_ns;
		if (!measured_ns)
			continue;

		uint64_t shown_ns = (uint64_t)(sample->values[0] / 100 * (double)measured_ns);
		assert_in_range(MAX(shown_ns, true_ns) - MIN(shown_ns, true_ns), 0,
				allowed_ns + ROUNDING_NS);
		exact_ns += allowed_ns ? 0 : measured_ns;
	}
}

static void check_period(uint64_t period_ns)
{
	uint64_t run_ns = MAX(INTERVALS * period_ns, SHORTEST_RUN_NS);

	world_create("mt8395", 0);
	dump_count = exact_ns = 0;
	memset(changes_ns, 0, sizeof(changes_ns));
	world.on_change = note_dump;
	world_start_sampler();
	watcher = watcher_open(GPURING_FEED_COUNTERS, "gpu_busy");
	watcher_start(&watcher, period_ns, GPURING_WAKE_DEFAULT);
	world.on_turn = check_batch;

	for (size_t i = 0; i < CLOCK_CHANGES; i++) {
		world_run(run_ns / 4 / CLOCK_CHANGES + world_random(SOURCE_GLANCE_NS));
		changes_ns[i] = boottime_ns();
		world_set("clock=%" PRIu64, world.gpu->timeline.top_hz / (2 - i % 2));
	}
	world_set("fail=EINTR");
	world_run(run_ns);
	world.on_turn = nullptr;
	assert_true(watcher.unmeasured_ns > 0 && exact_ns >= run_ns / 2);
	assert_true(world.gpu->sampled_busy_ns > run_ns / 4);
	watcher_finish(&watcher);
}

static void busy_matches_the_model_at_each_period(void **state)
{
	static const uint64_t periods_ns[] = { NS_PER_MS, NS_PER_S, 10 * NS_PER_S };

	for (size_t i = 0; i < ARRAY_SIZE(periods_ns); i++) {
		check_period(periods_ns[i]);
		assert_int_equal(world_remove(state), 0);
	}
}

static void the_clock_is_followed_only_for_a_reader_that_needs_it(void **)
{
	world_create("mt8395", 0);
	world_start_sampler();

	struct watcher cycles = watcher_open(GPURING_FEED_COUNTERS, "GPU_ACTIVE");
	watcher_start(&cycles, NS_PER_S, GPURING_WAKE_DEFAULT);
	uint64_t samples = world.gpu->samples;
	world_set("clock=%" PRIu64, world.gpu->timeline.top_hz / 2);
	world_run(NS_PER_S / 4);
	assert_int_equal(world.gpu->samples, samples);

	struct watcher clock = watcher_open(GPURING_FEED_COUNTERS, "CLOCK_CYCLES");
	watcher_start(&clock, NS_PER_S, GPURING_WAKE_DEFAULT);
	world_run(NS_PER_S / 4);
	watcher_finish(&clock);
	watcher_finish(&cycles);

	uint64_t hz = (uint64_t)(clock.total * NS_PER_S / (double)(clock.end_ns - clock.start_ns));
	assert_in_range(hz, world.gpu->timeline.clock_hz - ROUNDING_HZ,
			world.gpu->timeline.clock_hz + ROUNDING_HZ);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(busy_matches_the_model_at_each_period),
		WORLD_TEST(the_clock_is_followed_only_for_a_reader_that_needs_it),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
