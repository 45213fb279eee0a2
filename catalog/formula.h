/* Metric formulas: numbers, names, + - * / ( ) and max(a, b, ...). Names may hold dots. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct formula;

/* Where a name's value will be among the inputs, or a negative errno. */
typedef int formula_resolver(void *context, const char *name);

/*
 * `unit` bounds the result: 0 to 100 for "percent", else from 0 up. Returns -EINVAL for bad syntax
 * or a formula past the limits, or the resolver's error. Release the result with free().
 */
int formula_compile(const char *text, const char *unit, formula_resolver *resolve, void *context,
		    struct formula **formula);

/* NaN if a divisor is 0 or an input is NaN. */
double formula_evaluate(const struct formula *formula, const double *inputs);
