#include "tests/cli/scan_check.h"

#include "base/array.h"
#include "tests/unit.h"

#include <math.h>
#include <stdio.h>

#define ROUNDS (is_long_run() ? 2'000'000 : 50000)

static const char *const written_lines[] = {
	"{\"type\":\"sample\",\"gpu\":0,\"ts_ns\":5001000000,\"values\":{\"A\":612345,\"b\":76.5}}",
	"{\"name\":\"jeu é\",\"gone\":true,\"values\":{\"state\":\"active\"}}",
	"{\"ts_ns\":9999999999999999999,\"values\":{\"c\":-12,\"d\":1.5e-7,\"e\":0.00123}}",
	"{\"type\":\"gap\",\"values\":{}}",
};

static struct line *ours;
static struct line *theirs;

static void what_gpuring_writes_takes_the_fast_way(void **)
{
	for (size_t i = 0; i < ARRAY_SIZE(written_lines); i++)
		assert_int_equal(scan_check(ours, theirs, written_lines[i]), SCAN_AGREED);
}

static void numbers_are_read_to_the_last_bit(void **)
{
	unsigned short seed[3] = { 4, 5, 6 };
	char text[128];

	for (int round = 0; round < ROUNDS; round++) {
		snprintf(text, sizeof(text), "{\"x\":%.*f,\"y\":%.*g}", round % 18,
			 pow(10, erand48(seed) * 20 - 4), 1 + round % 17,
			 -pow(10, erand48(seed) * 60 - 30));
		assert_int_equal(scan_check(ours, theirs, text), SCAN_AGREED);
	}
}

static void damaged_lines_are_declined_or_read_alike(void **)
{
	static const char damage[] = "{}[]\":,\\ \t-+.eE0159truefalsn\x01\xff";
	unsigned short seed[3] = { 7, 8, 9 };
	int counts[SCAN_DISAGREED + 1] = {};
	char text[256];

	for (int round = 0; round < ROUNDS; round++) {
		snprintf(text, sizeof(text), "%s",
			 written_lines[round % ARRAY_SIZE(written_lines)]);
		for (int left = 1 + round % 3; left && *text; left--)
			text[(size_t)nrand48(seed) % strlen(text)] =
				damage[(size_t)nrand48(seed) % sizeof(damage)];

		enum scan_outcome outcome = scan_check(ours, theirs, text);
		if (outcome == SCAN_DISAGREED)
			fail_msg("%s", text);
		counts[outcome]++;
	}
	assert_true(counts[SCAN_AGREED] > ROUNDS / 20 && counts[SCAN_DECLINED] > ROUNDS / 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_gpuring_writes_takes_the_fast_way),
		cmocka_unit_test(numbers_are_read_to_the_last_bit),
		cmocka_unit_test(damaged_lines_are_declined_or_read_alike),
	};

	ours = line_open();
	theirs = line_open();

	int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
	line_close(ours);
	line_close(theirs);
	return failures;
}
