#include "cli/summary/histogram.h"

#include "tests/unit.h"

#include <math.h>

#define COUNT 10007

static int compare(const void *left, const void *right)
{
	uint64_t first = *(const uint64_t *)left;
	uint64_t second = *(const uint64_t *)right;

	return (first > second) - (first < second);
}

static void percentiles_match_a_sorted_list_at_every_scale(void **)
{
	static uint64_t durations[COUNT];
	unsigned short seed[3] = { 1, 2, 3 };

	for (unsigned bits = 4; bits < 64; bits += 7) {
		struct histogram *histogram = calloc(1, sizeof(*histogram));

		for (size_t i = 0; i < COUNT; i++) {
			durations[i] = (uint64_t)exp2(erand48(seed) * bits);
			histogram_add(histogram, durations[i]);
		}
		qsort(durations, COUNT, sizeof(durations[0]), compare);
		for (unsigned percent = 1; percent < 100; percent++) {
			double exact = (double)durations[(size_t)ceil(COUNT * percent / 100.0) - 1];

			assert_true(fabs(histogram_percentile_ns(histogram, percent) - exact) <=
				    exact / 2000);
		}
		assert_true(histogram_percentile_ns(histogram, 100) ==
			    (double)durations[COUNT - 1]);
		free(histogram);
	}
}

static void empty_is_unknown_and_the_longest_duration_fits(void **)
{
	static struct histogram histogram;

	assert_true(isnan(histogram_percentile_ns(&histogram, 50)));
	histogram_add(&histogram, 0);
	histogram_add(&histogram, UINT64_MAX);
	assert_true(histogram_percentile_ns(&histogram, 50) == 0);
	assert_true(histogram_percentile_ns(&histogram, 99) == (double)UINT64_MAX);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(percentiles_match_a_sorted_list_at_every_scale),
		cmocka_unit_test(empty_is_unknown_and_the_longest_duration_fits),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
