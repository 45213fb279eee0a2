#include "drivers/usage/meter.h"

#include "base/array.h"
#include "base/clock.h"

/* A reading may step back a little and catch up. Past this, the count began anew. */
#define STEP_BACK_MAX_NS NS_PER_S
/* Time is added when a job ends, so an interval can gain more than its own length. */
#define LONGEST_JOB_NS (500 * NS_PER_MS)

bool meter_can_read(const struct fdinfo_engine *reading)
{
	return reading &&
	       (reading->busy_ns != FDINFO_ABSENT || (reading->busy_cycles != FDINFO_ABSENT &&
						      reading->elapsed_cycles != FDINFO_ABSENT));
}

void meter_start_at_zero(struct meter *meter, const struct fdinfo_engine *reading,
			 uint64_t interval_ns)
{
	*meter = (struct meter){ .started = reading->busy_ns / reading->capacity <= interval_ns };
}

/*
 * panthor multiplies timer ticks by 10^9 in 64 bits, so its time wraps at 2^64 / the timer's rate.
 * The rates in use are far enough apart that at most one explains a drop. If none does, the time
 * since the count began anew is all that is known.
 */
static uint64_t time_across_drop(uint64_t before_ns, uint64_t now_ns, uint64_t most_ns)
{
	static const uint32_t timer_rates_hz[] = {
		1'000'000'000, 100'000'000, 54'000'000, 50'000'000, 26'000'000,
		25'000'000,    24'576'000,  24'000'000, 19'200'000, 13'000'000,
	};

	for (size_t i = 0; i < ARRAY_SIZE(timer_rates_hz); i++) {
		uint64_t wrap_ns = UINT64_MAX / timer_rates_hz[i];

		if (wrap_ns >= before_ns && wrap_ns - before_ns + now_ns <= most_ns)
			return wrap_ns - before_ns + now_ns;
	}
	return now_ns <= most_ns ? now_ns : 0;
}

static uint64_t advance_by_time(struct meter *meter, const struct fdinfo_engine *reading,
				uint64_t interval_ns)
{
	uint64_t before_ns = meter->highest;
	uint64_t now_ns = reading->busy_ns;

	if (now_ns < before_ns && before_ns - now_ns <= STEP_BACK_MAX_NS)
		return 0;
	meter->highest = now_ns;
	if (now_ns >= before_ns)
		return now_ns - before_ns;
	return time_across_drop(before_ns, now_ns,
				(interval_ns + LONGEST_JOB_NS) * reading->capacity);
}

void meter_sleep(struct meter *meter)
{
	meter->elapsed_cycles = FDINFO_ABSENT;
}

/* No driver states the length of a cycle, so it is measured whenever the clock has run on. */
static uint64_t advance_by_cycles(struct meter *meter, const struct fdinfo_engine *reading,
				  uint64_t interval_ns)
{
	if (reading->elapsed_cycles > meter->elapsed_cycles)
		meter->ns_per_cycle = (double)interval_ns /
				      (double)(reading->elapsed_cycles - meter->elapsed_cycles);
	meter->elapsed_cycles = reading->elapsed_cycles;
	if (meter->ns_per_cycle == 0 || reading->busy_cycles < meter->highest)
		return 0;

	double busy_ns = (double)(reading->busy_cycles - meter->highest) * meter->ns_per_cycle;
	meter->highest = reading->busy_cycles;
	return (uint64_t)MIN(busy_ns, (double)interval_ns * reading->capacity);
}

uint64_t meter_advance(struct meter *meter, const struct fdinfo_engine *reading,
		       uint64_t interval_ns)
{
	bool has_time = reading->busy_ns != FDINFO_ABSENT;

	if (!meter->started) {
		*meter = (struct meter){ .started = true,
					 .highest =
						 has_time ? reading->busy_ns : reading->busy_cycles,
					 .elapsed_cycles = reading->elapsed_cycles };
		return 0;
	}
	return has_time ? advance_by_time(meter, reading, interval_ns)
			: advance_by_cycles(meter, reading, interval_ns);
}
