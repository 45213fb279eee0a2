#include "ring/layout.h"
#include "tests/msm/rig.h"
#include "tests/unit.h"

#define TICKS_PER_PERIOD 19200
#define CYCLES_PER_PERIOD 500000
#define MS NS_PER_MS

static struct rig rig;

/* The record `sequence` + 1 periods after a power-up; the GPU is busy for the first `busy`. */
static struct rig_record after_power_up(uint32_t sequence, double busy_periods)
{
	uint64_t periods = sequence + 1;
	double busy = MIN((double)periods, busy_periods);

	return (struct rig_record){ .ticks = periods * TICKS_PER_PERIOD,
				    .sequence = sequence,
				    .clock = periods * CYCLES_PER_PERIOD,
				    .busy = (uint64_t)(busy * CYCLES_PER_PERIOD),
				    .other = periods * 7 };
}

/* Feeds the first `count` records after a power-up at `up_ms`, in one fetch. */
static void play(uint64_t up_ms, uint32_t count, double busy_periods, struct records_news news)
{
	struct rig_record records[64];

	for (uint32_t i = 0; i < count; i++)
		records[i] = after_power_up(i, busy_periods);
	news.offset_ns = RIG_START_NS + up_ms * MS;
	news.now_ns = news.offset_ns + count * MS + MS / 2;
	rig_feed(&rig, records, count * sizeof(records[0]), &news);
}

static void sleep_until(uint64_t ms)
{
	records_publish_sleep(&rig.records, RIG_START_NS + ms * MS);
}

static int set_up(void **)
{
	rig_open(&rig);
	return 0;
}

static void a_record_may_be_cut_anywhere(void **state)
{
	const struct rig_record records[] = { after_power_up(0, 1.5), after_power_up(1, 1.5),
					      after_power_up(2, 1.5) };
	const struct records_news news = { .now_ns = RIG_START_NS + 4 * MS,
					   .anchored = true,
					   .offset_ns = RIG_START_NS };

	/* NOLINTNEXTLINE(bugprone-sizeof-expression, cert-arr39-c): it cuts after every byte */
	for (size_t cut = 0; cut < sizeof(records); cut++) {
		set_up(state);
		rig_feed(&rig, records, cut, &news);
		rig_feed(&rig, (const char *)records + cut, sizeof(records) - cut, &news);
		assert_int_equal(rig.values[RIG_OTHER], 14);
		assert_int_equal(rig.values[TALLY_BUSY_NS], MS / 2);
		assert_int_equal(rig.ts_ns, RIG_START_NS + 3 * MS);
		assert_int_equal(rig.unmeasured_ns[GPURING_CAUSE_RECONFIGURED], MS);
	}
}

static void each_kind_of_break_starts_a_new_baseline(void **state)
{
	struct rig_record breaks[] = { after_power_up(5, 0), after_power_up(4, 0),
				       after_power_up(4, 0) };

	breaks[1].ticks = TICKS_PER_PERIOD;
	breaks[2].other = 1;
	for (size_t i = 0; i < ARRAY_SIZE(breaks); i++) {
		set_up(state);
		play(0, 4, 0, (struct records_news){ .anchored = true });
		rig_feed(&rig, &breaks[i], sizeof(breaks[i]),
			 &(struct records_news){ .now_ns = RIG_START_NS + 7 * MS,
						 .anchored = true,
						 .offset_ns =
							 RIG_START_NS + 6 * MS -
							 breaks[i].ticks / TICKS_PER_PERIOD * MS });
		assert_int_equal(rig.values[RIG_OTHER], 3 * 7);
		assert_int_equal(rig.unmeasured_ns[GPURING_CAUSE_OVERFLOW], 2 * MS);
	}
}

static void sleep_is_idle_with_a_record_each_period(void **)
{
	play(0, 10, 2, (struct records_news){ .anchored = true });
	sleep_until(50);
	assert_int_equal(rig.measured_count, 49);
	assert_int_equal(rig.unmeasured_ns[GPURING_CAUSE_NONE], 49 * MS);
	assert_int_equal(rig.values[TALLY_BUSY_NS], MS);
}

static void work_before_the_first_record_after_a_sleep_is_busy_time(void **)
{
	play(0, 10, 0, (struct records_news){ .anchored = true });
	sleep_until(50);
	play(70, 10, 0.75, (struct records_news){ .anchored = true, .suspended = true });
	assert_int_equal(rig.values[TALLY_BUSY_NS], 3 * MS / 4);
	assert_int_equal(rig.values[TALLY_CLOCK], RECORD_TOTAL_LEAP + 18 * CYCLES_PER_PERIOD);
	assert_int_equal(rig.values[RIG_OTHER], RECORD_TOTAL_LEAP + 18 * 7);
	assert_in_range(rig.unknown_ns, MS - 2 * NS_PER_US, MS);
	assert_in_range(rig.unmeasured_ns[GPURING_CAUSE_SUSPEND], 1, 2 * NS_PER_US);
	assert_int_equal(rig.ts_ns, RIG_START_NS + 80 * MS);
}

static void totals_leap_at_each_wake_and_never_look_unknown(void **)
{
	play(0, 2, 0, (struct records_news){ .anchored = true });
	for (uint64_t up_ms = 100; up_ms < 300000; up_ms += 100) {
		uint64_t before = rig.values[RIG_OTHER];

		sleep_until(up_ms - 10);
		play(up_ms, 3, 0, (struct records_news){ .anchored = true, .suspended = true });
		assert_true(rig.values[RIG_OTHER] - before >= RECORD_TOTAL_LEAP);
		assert_true(rig.values[RIG_OTHER] <= INT64_MAX);
	}
}

/* The kernel records nothing until its selects have run, and they queue behind that job. */
static void a_long_job_that_wakes_the_gpu_is_not_idleness(void **)
{
	struct rig_record late[] = { after_power_up(299, 300), after_power_up(300, 300) };

	late[0].sequence = 0;
	late[1].sequence = 1;
	sleep_until(50);
	rig_feed(&rig, late, sizeof(late),
		 &(struct records_news){ .now_ns = RIG_START_NS + 362 * MS,
					 .anchored = true,
					 .offset_ns = RIG_START_NS + 60 * MS });
	assert_int_equal(rig.values[TALLY_BUSY_NS], 300 * MS);
	assert_in_range(rig.unknown_ns, 300 * MS - 2 * NS_PER_US, 300 * MS);
}

static void totals_that_outlive_a_sleep_are_not_counted_again(void **)
{
	struct rig_record later[] = { after_power_up(10, 5), after_power_up(11, 5) };

	later[0].sequence = 0;
	later[1].sequence = 1;
	play(0, 10, 5, (struct records_news){ .anchored = true });
	sleep_until(50);
	rig_feed(&rig, later, sizeof(later),
		 &(struct records_news){ .now_ns = RIG_START_NS + 73 * MS,
					 .anchored = true,
					 .offset_ns = RIG_START_NS + 60 * MS });
	assert_int_equal(rig.values[TALLY_BUSY_NS], 4 * MS);
	assert_int_equal(rig.unmeasured_ns[GPURING_CAUSE_SUSPEND], 21 * MS);
}

static void silence_from_a_busy_gpu_is_a_reset(void **)
{
	play(0, 10, 10, (struct records_news){ .anchored = true });
	play(29, 5, 0, (struct records_news){ .anchored = true, .suspended = true });
	assert_int_equal(rig.unmeasured_ns[GPURING_CAUSE_GPU_RESET], 20 * MS);
}

static void records_between_two_breaks_of_a_fetch_are_a_gap(void **)
{
	const struct rig_record records[] = { after_power_up(0, 9), after_power_up(1, 9),
					      after_power_up(2, 9), after_power_up(0, 0),
					      after_power_up(1, 0) };

	sleep_until(50);
	rig_feed(&rig, records, sizeof(records),
		 &(struct records_news){ .now_ns = RIG_START_NS + 69 * MS,
					 .faulted = true,
					 .anchored = true,
					 .offset_ns = RIG_START_NS + 66 * MS });
	assert_int_equal(rig.values[TALLY_BUSY_NS], 0);
	assert_int_equal(rig.values[RIG_OTHER], 7);
	assert_int_equal(rig.unmeasured_ns[GPURING_CAUSE_GPU_RESET], 17 * MS);
	assert_int_equal(rig.ts_ns, RIG_START_NS + 68 * MS);
}

static void records_are_a_gap_until_an_anchor_places_them(void **)
{
	const struct rig_record later[] = { after_power_up(5, 9), after_power_up(6, 9) };

	play(0, 10, 0, (struct records_news){ .anchored = true });
	sleep_until(50);
	play(60, 5, 9, (struct records_news){ .suspended = true });
	rig_feed(&rig, later, sizeof(later),
		 &(struct records_news){ .now_ns = RIG_START_NS + 68 * MS,
					 .anchored = true,
					 .offset_ns = RIG_START_NS + 60 * MS });
	assert_int_equal(rig.unmeasured_ns[GPURING_CAUSE_SUSPEND], 16 * MS);
	assert_int_equal(rig.values[TALLY_BUSY_NS], MS);
}

static void silence_after_a_full_fifo_is_not_idleness(void **)
{
	play(0, 10, 0, (struct records_news){ .anchored = true, .overflowed = true });
	sleep_until(500);
	assert_int_equal(rig.unmeasured_ns[GPURING_CAUSE_OVERFLOW], 490 * MS);
}

static void a_full_fifo_may_come_in_two_fetches(void **)
{
	const struct rig_record records[] = { after_power_up(0, 0), after_power_up(1, 0),
					      after_power_up(2, 0) };
	const uint64_t now_ns = RIG_START_NS + 400 * MS;

	rig_feed(&rig, records, 2 * sizeof(records[0]),
		 &(struct records_news){ .now_ns = now_ns,
					 .overflowed = true,
					 .anchored = true,
					 .offset_ns = RIG_START_NS });
	rig_feed(&rig, &records[2], sizeof(records[2]), &(struct records_news){ .now_ns = now_ns });
	sleep_until(500);
	assert_int_equal(rig.unmeasured_ns[GPURING_CAUSE_OVERFLOW], 497 * MS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_record_may_be_cut_anywhere),
		cmocka_unit_test(each_kind_of_break_starts_a_new_baseline),
		cmocka_unit_test_setup(sleep_is_idle_with_a_record_each_period, set_up),
		cmocka_unit_test_setup(work_before_the_first_record_after_a_sleep_is_busy_time,
				       set_up),
		cmocka_unit_test_setup(totals_leap_at_each_wake_and_never_look_unknown, set_up),
		cmocka_unit_test_setup(a_long_job_that_wakes_the_gpu_is_not_idleness, set_up),
		cmocka_unit_test_setup(totals_that_outlive_a_sleep_are_not_counted_again, set_up),
		cmocka_unit_test_setup(silence_from_a_busy_gpu_is_a_reset, set_up),
		cmocka_unit_test_setup(records_between_two_breaks_of_a_fetch_are_a_gap, set_up),
		cmocka_unit_test_setup(records_are_a_gap_until_an_anchor_places_them, set_up),
		cmocka_unit_test_setup(silence_after_a_full_fifo_is_not_idleness, set_up),
		cmocka_unit_test_setup(a_full_fifo_may_come_in_two_fetches, set_up),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
