/* A minute of frames in simulated time, on clocks that drift, wrap, pause and reset. */
#include "base/array.h"
#include "base/clock.h"
#include "tests/unit.h"
#include "trace/gpu_clock.h"

#include <math.h>

#define TICK_NS (1e9 / 19.2e6)
#define FRAMES 3600
#define FRAME_NS 16'666'667
#define READ_BACK_NS (3 * FRAME_NS)
#define FIRST_NS (1000 * NS_PER_S)

struct model {
	double drift;	 /* a fixed error of the rate */
	double wander;	 /* a swing of the rate, over some seconds */
	double reset_ns; /* it restarts from zero this often, or never */
	double pause_ns; /* it stands still for so long, once a second */
	uint32_t bits;
};

struct outcome {
	double worst_error_ns;
	unsigned unplaced;
};

static uint64_t ticks_at(const struct model *model, uint64_t ns)
{
	double run_ns = model->reset_ns > 0 ? fmod((double)ns, model->reset_ns) : (double)ns;

	run_ns -= floor(run_ns / 1e9) * model->pause_ns + fmin(fmod(run_ns, 1e9), model->pause_ns);
	run_ns += run_ns * model->drift + model->wander * 1e9 * sin(run_ns / 1e9);
	return (uint64_t)(run_ns / TICK_NS) & UINT64_MAX >> (64 - model->bits);
}

/* Off by up to 20 microseconds, as a call that the library times may be. */
static struct clock_pair calibrate_at(const struct model *model, uint64_t ns)
{
	return (struct clock_pair){ ticks_at(model, ns), ns - 20000 + ns * 2'654'435'761U % 40001 };
}

static struct outcome simulate(struct model model)
{
	struct gpu_clock clock = { .tick_ns = TICK_NS, .unused_bits = 64 - model.bits };
	struct outcome outcome = {};

	for (uint64_t frame = 0; frame < FRAMES; frame++) {
		uint64_t submitted_ns = FIRST_NS + frame * FRAME_NS;
		uint64_t ran_ns = submitted_ns + frame * 7919 % READ_BACK_NS * 997 % READ_BACK_NS;
		struct clock_window window =
			gpu_clock_span(&clock, calibrate_at(&model, submitted_ns),
				       calibrate_at(&model, submitted_ns + READ_BACK_NS));
		uint64_t placed_ns = clock_window_place(&window, ticks_at(&model, ran_ns));

		/* A GPU whose clock stands still is asleep, and runs nothing. */
		if ((double)(ran_ns % NS_PER_S) < model.pause_ns)
			continue;
		if (placed_ns)
			outcome.worst_error_ns = fmax(outcome.worst_error_ns,
						      fabs((double)placed_ns - (double)ran_ns));
		outcome.unplaced += !placed_ns;
	}
	return outcome;
}

static void drift_wraps_and_resets_stay_within_100_us(void **)
{
	static const struct model models[] = {
		{ .drift = 100e-6, .bits = 64 },
		{ .drift = -0.009, .wander = 200e-6, .bits = 64 },
		{ .drift = 0.003, .bits = 28 },
		{ .drift = 0.005, .wander = 100e-6, .reset_ns = 2.7e9, .bits = 64 },
		{ .drift = -300e-6, .reset_ns = 0.31e9, .bits = 36 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		struct outcome outcome = simulate(models[i]);

		print_message("worst error %.0f ns\n", outcome.worst_error_ns);
		assert_true(outcome.worst_error_ns < 100e3);
		assert_int_equal(outcome.unplaced, 0);
	}
}

static void a_time_that_could_be_on_either_side_of_a_pause_is_not_guessed(void **)
{
	struct outcome outcome = simulate((struct model){ .pause_ns = 20e6, .bits = 64 });

	assert_true(outcome.worst_error_ns < 100e3);
	assert_in_range(outcome.unplaced, 1, FRAMES / 10);
}

static int calls;

// NOLINTNEXTLINE(readability-non-const-parameter)
static int preempted_once(void *user, uint64_t *ticks, uint64_t *boottime)
{
	(void)user, (void)boottime;
	*ticks = boottime_ns();
	if (!calls++)
		nanosleep(&(struct timespec){ .tv_nsec = 200 * NS_PER_MS }, nullptr);
	return 0;
}

static void a_preempted_calibration_is_repeated(void **)
{
	struct clock_pair pair = gpu_clock_calibrate(
		&(struct gpuring_trace_queue_options){ .calibrate = preempted_once });

	assert_true(calls > 1);
	assert_in_range(pair.ns, pair.ticks - 50 * NS_PER_MS, pair.ticks + 50 * NS_PER_MS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(drift_wraps_and_resets_stay_within_100_us),
		cmocka_unit_test(a_time_that_could_be_on_either_side_of_a_pause_is_not_guessed),
		cmocka_unit_test(a_preempted_calibration_is_repeated),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
