#include "cli/quantity.h"

#include "tests/unit.h"

#include <math.h>

static void values_take_a_handy_unit(void **)
{
	assert_string_equal(quantity_scaled(76.54, "percent").text, "76.5%");
	assert_string_equal(quantity_scaled(799'999'987, "Hz").text, "800 MHz");
	assert_string_equal(quantity_scaled(999'999'987, "Hz").text, "1.00 GHz");
	assert_string_equal(quantity_scaled(37'371'904, "bytes").text, "35.6 MiB");
	assert_string_equal(quantity_scaled(1.6e9, "bytes/s").text, "1.60 GB/s");
	assert_string_equal(quantity_scaled(16'666'667, "ns").text, "16.7 ms");
	assert_string_equal(quantity_scaled(2.5e6, "pixels/s").text, "2.50 M pixels/s");
	assert_string_equal(quantity_scaled(2.5e6, "count").text, "2.50 M");
	assert_string_equal(quantity_scaled(-5.25, "celsius").number, "-5.2");
	assert_string_equal(quantity_scaled(NAN, "percent").text, "-");
	assert_string_equal(quantity_scaled(1e300, "percent").text, "1e+300%");
}

static void totals_keep_every_digit(void **)
{
	assert_string_equal(quantity_exact(999, "").text, "999");
	assert_string_equal(quantity_exact(9'007'199'254'740'991, "cycles").text,
			    "9,007,199,254,740,991 cycles");
	assert_string_equal(quantity_exact(-123456, "").text, "-123,456");
	assert_string_equal(quantity_exact(1e300, "").text, "1e+300");
}

static void a_symbol_fits_only_its_own_unit(void **)
{
	assert_true(quantity_factor("ms", "ns") == 1e6);
	assert_true(quantity_factor("GiB", "bytes") == 1'073'741'824);
	assert_true(quantity_factor("k", "cycles") == 1000);
	assert_true(quantity_factor("C", "celsius") == 1);
	assert_true(quantity_factor("MiB", "bytes/s") == 0);
	assert_true(quantity_factor("%", "Hz") == 0);
}

static void a_change_from_nothing_has_no_size(void **)
{
	assert_string_equal(quantity_change(80, 90).text, "+12.5%");
	assert_string_equal(quantity_change(0, 0).text, "0.0%");
	assert_string_equal(quantity_change(0, 1).text, "-");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(values_take_a_handy_unit),
		cmocka_unit_test(totals_keep_every_digit),
		cmocka_unit_test(a_symbol_fits_only_its_own_unit),
		cmocka_unit_test(a_change_from_nothing_has_no_size),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
