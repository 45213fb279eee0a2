#include "drivers/usage/sysfs.h"
#include "tests/unit.h"

static void trans_stat_has_headings_a_star_and_a_footing(void **)
{
	char text[] = "     From  :   To\n"
		      "           :  19200000 257000000 799999987   time(ms)\n"
		      "   19200000:         0         3         1     71230\n"
		      "* 257000000:         2         0         9       480\n"
		      "*1000000000:         2         8         71234567890\n"
		      "Total transition : 25";
	struct residency table;

	residency_parse(text, &table);
	assert_int_equal(table.row_count, 3);
	assert_int_equal(table.rows[0].state, 19'200'000);
	assert_int_equal(table.rows[0].ms, 71230);
	assert_int_equal(table.rows[1].state, 257'000'000);
	assert_int_equal(table.rows[1].ms, 480);
	assert_int_equal(table.rows[2].state, 1'000'000'000);
	assert_int_equal(table.rows[2].ms, 1'234'567'890); /* its column is full after 11 days */
}

static void cooling_states_are_rows_too(void **)
{
	char text[] = "state0\t9000\nstate1\t0\nstate2\t17";
	struct residency table;

	residency_parse(text, &table);
	assert_int_equal(table.row_count, 3);
	assert_int_equal(table.rows[2].state, 2);
	assert_int_equal(table.rows[2].ms, 17);
}

static void a_device_with_no_steps_has_no_rows(void **)
{
	char text[] = "Not Supported.";
	struct residency table;

	residency_parse(text, &table);
	assert_int_equal(table.row_count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(trans_stat_has_headings_a_star_and_a_footing),
		cmocka_unit_test(cooling_states_are_rows_too),
		cmocka_unit_test(a_device_with_no_steps_has_no_rows),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
