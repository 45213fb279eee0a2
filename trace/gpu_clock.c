#include "trace/gpu_clock.h"

#include "base/clock.h"

#define CALIBRATION_TRIES 4
#define GOOD_CALIBRATION_NS (40 * NS_PER_US)
#define JITTER_NS 80e3
#define NOMINAL_TOLERANCE 0.011
#define MEASURED_TOLERANCE 0.0005
#define MEASURING_NS (250 * NS_PER_MS)

struct clock_pair gpu_clock_calibrate(const struct gpuring_trace_queue_options *options)
{
	struct clock_pair best = {};
	uint64_t best_took_ns = UINT64_MAX;

	/* A call that was preempted says little about when the clock was read. */
	for (int i = 0; i < CALIBRATION_TRIES && best_took_ns > GOOD_CALIBRATION_NS; i++) {
		struct clock_pair pair = {};
		uint64_t start_ns = boottime_ns();

		if (options->calibrate(options->user, &pair.ticks, &pair.ns) != 0)
			break;
		if (pair.ns)
			return pair;

		uint64_t took_ns = boottime_ns() - start_ns;
		if (took_ns < best_took_ns) {
			best = (struct clock_pair){ pair.ticks, start_ns + took_ns / 2 };
			best_took_ns = took_ns;
		}
	}
	return best;
}

/* The shorter way round a clock that wraps. */
static double ticks_between(uint64_t from, uint64_t to, uint32_t unused_bits)
{
	return (double)((int64_t)((to - from) << unused_bits) >> unused_bits);
}

static bool is_steady(const struct gpu_clock *clock, struct clock_pair from, struct clock_pair to)
{
	double ticks = ticks_between(from.ticks, to.ticks, clock->unused_bits);
	double elapsed_ns = (double)(int64_t)(to.ns - from.ns);
	double tolerance = clock->measured ? MEASURED_TOLERANCE : NOMINAL_TOLERANCE;

	return from.ns && to.ns && ticks >= 0 &&
	       __builtin_fabs(ticks * clock->tick_ns - elapsed_ns) <=
		       JITTER_NS + elapsed_ns * tolerance;
}

static void measure_tick(struct gpu_clock *clock, struct clock_pair now)
{
	double ticks = ticks_between(clock->anchor.ticks, now.ticks, clock->unused_bits);

	if (is_steady(clock, clock->anchor, now)) {
		if (now.ns - clock->anchor.ns < MEASURING_NS || ticks <= 0)
			return;
		clock->tick_ns = (double)(now.ns - clock->anchor.ns) / ticks;
		clock->measured = true;
	} else if (now.ns - clock->anchor.ns >= MEASURING_NS) {
		/* The rate itself may have moved, so be ready to learn it again. */
		clock->measured = false;
	}
	clock->anchor = now;
}

struct clock_window gpu_clock_span(struct gpu_clock *clock, struct clock_pair before,
				   struct clock_pair after)
{
	struct clock_window window = { before, after, clock->tick_ns, clock->unused_bits,
				       is_steady(clock, before, after) };
	double ticks = ticks_between(before.ticks, after.ticks, clock->unused_bits);

	if (window.steady && ticks > 0 && after.ns > before.ns)
		window.tick_ns = (double)(after.ns - before.ns) / ticks;
	if (after.ns)
		measure_tick(clock, after);
	return window;
}

uint64_t clock_window_place(const struct clock_window *window, uint64_t ticks)
{
	double span_ns = (double)(int64_t)(window->after.ns - window->before.ns) + JITTER_NS;
	double since_ns =
		ticks_between(window->before.ticks, ticks, window->unused_bits) * window->tick_ns;
	double until_ns =
		ticks_between(ticks, window->after.ticks, window->unused_bits) * window->tick_ns;
	bool fits_before = since_ns >= -JITTER_NS && since_ns <= span_ns;
	bool fits_after = until_ns >= -JITTER_NS && until_ns <= span_ns;

	if (!window->before.ns || !window->after.ns)
		return 0;
	if (fits_before && (window->steady || !fits_after))
		return window->before.ns + (uint64_t)(int64_t)since_ns;
	return fits_after && !fits_before ? window->after.ns - (uint64_t)(int64_t)until_ns : 0;
}
