#include "catalog/formula.h"
#include "tests/unit.h"

#include <errno.h>
#include <math.h>
#include <string.h>

static const char *const names[] = { "A", "SP.B_2", "ZERO", "UNKNOWN", "maximum" };
static const double inputs[] = { 6, 4, 0, NAN, 9 };

static int resolve(void *, const char *name)
{
	for (int i = 0; i < 5; i++)
		if (strcmp(names[i], name) == 0)
			return i;
	return -ENOENT;
}

static double evaluate(const char *text, const char *unit)
{
	struct formula *formula;

	assert_int_equal(formula_compile(text, unit, resolve, nullptr, &formula), 0);

	double value = formula_evaluate(formula, inputs);
	free(formula);
	return value;
}

static void arithmetic_has_the_usual_precedence(void **)
{
	assert_true(evaluate("1 + A * SP.B_2", "") == 25);
	assert_true(evaluate("(1 + A) * SP.B_2", "") == 28);
	assert_true(evaluate("A - 1 - 2", "") == 3);
	assert_true(evaluate("A/SP.B_2/2", "") == 0.75);
	assert_true(evaluate("0.25 * A", "") == 1.5);
	assert_true(evaluate("max(A, 2 * SP.B_2, 7) + maximum", "") == 17);
}

static void a_zero_divisor_or_an_unknown_input_gives_no_value(void **)
{
	assert_true(isnan(evaluate("A / ZERO", "")));
	assert_true(isnan(evaluate("100 - ZERO / ZERO", "percent")));
	assert_true(isnan(evaluate("max(UNKNOWN, A)", "")));
	assert_true(isnan(evaluate("max(A, UNKNOWN)", "")));
}

static void results_stay_within_their_unit(void **)
{
	assert_true(evaluate("100 * A / SP.B_2", "percent") == 100);
	assert_true(evaluate("100 * A / SP.B_2", "cycles") == 150);
	assert_true(evaluate("SP.B_2 - A", "cycles") == 0);
}

static void malformed_formulas_are_refused(void **)
{
	static const char *const malformed[] = { "",	"A +",	   "(A", "A)",
						 "A A", "max(A,)", "-A", "A, A" };
	char deep[4096] = "";
	struct formula *formula;

	for (size_t i = 0; i < sizeof(malformed) / sizeof(malformed[0]); i++)
		assert_int_equal(formula_compile(malformed[i], "", resolve, nullptr, &formula),
				 -EINVAL);
	assert_int_equal(formula_compile("A + C", "", resolve, nullptr, &formula), -ENOENT);
	memset(deep, '(', sizeof(deep) - 1);
	assert_int_equal(formula_compile(deep, "", resolve, nullptr, &formula), -EINVAL);
	for (size_t i = 0; i < sizeof(deep) - 1; i++)
		deep[i] = i % 2 ? '+' : 'A';
	assert_int_equal(formula_compile(deep, "", resolve, nullptr, &formula), -EINVAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(arithmetic_has_the_usual_precedence),
		cmocka_unit_test(a_zero_divisor_or_an_unknown_input_gives_no_value),
		cmocka_unit_test(results_stay_within_their_unit),
		cmocka_unit_test(malformed_formulas_are_refused),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
