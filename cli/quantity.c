#include "cli/quantity.h"

#include "base/array.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define STEP_COUNT 4
#define USUAL_STEP 2
#define LARGEST_PLAIN 1e20

static const struct ladder {
	const char *unit;
	double step;
	const char *names[STEP_COUNT];
} ladders[] = {
	{ "Hz", 1000, { "Hz", "kHz", "MHz", "GHz" } },
	{ "ns", 1000, { "ns", "us", "ms", "s" } },
	{ "bytes", 1024, { "B", "KiB", "MiB", "GiB" } },
	{ "bytes/s", 1000, { "B/s", "kB/s", "MB/s", "GB/s" } },
};

static const struct ladder prefixes = { "", 1000, { "", "k", "M", "G" } };

static const struct ladder *find_ladder(const char *unit)
{
	for (size_t i = 0; i < ARRAY_SIZE(ladders); i++)
		if (strcmp(unit, ladders[i].unit) == 0)
			return &ladders[i];
	return nullptr;
}

/* The symbol of a unit that is never scaled, or NULL. */
static const char *fixed_symbol(const char *unit)
{
	return !strcmp(unit, "percent") ? "%" : !strcmp(unit, "celsius") ? "C" : nullptr;
}

static struct quantity join(double value, const char *number, const char *prefix, const char *unit)
{
	struct quantity result = { .number = "-", .text = "-" };

	if (!isfinite(value))
		return result;
	if (fabs(value) < LARGEST_PLAIN)
		text_copy(result.number, sizeof(result.number), number);
	else
		snprintf(result.number, sizeof(result.number), "%.3g", value);
	if (!strcmp(unit, "count") || !strcmp(unit, "ratio"))
		unit = "";
	snprintf(result.unit, sizeof(result.unit), "%s%s%s", prefix, *prefix && *unit ? " " : "",
		 unit);
	snprintf(result.text, sizeof(result.text), "%.31s%s%.31s", result.number,
		 *result.unit && *result.unit != '%' ? " " : "", result.unit);
	return result;
}

static struct quantity rounded(double value, int decimals, const char *prefix, const char *unit)
{
	char number[32];

	snprintf(number, sizeof(number), "%.*f", decimals, value);
	return join(value, number, prefix, unit);
}

static size_t climb(double *value, double step)
{
	size_t steps = 0;

	for (; fabs(*value) >= 999.5 && steps + 1 < STEP_COUNT; steps++)
		*value /= step;
	return steps;
}

static int decimals_for(double value)
{
	return value == 0 || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
}

struct quantity quantity_scaled(double value, const char *unit)
{
	const struct ladder *ladder = find_ladder(unit);

	if (fixed_symbol(unit))
		return rounded(value, 1, "", fixed_symbol(unit));
	if (ladder) {
		const char *name = ladder->names[climb(&value, ladder->step)];

		return rounded(value, decimals_for(value), "", name);
	}

	const char *prefix = prefixes.names[climb(&value, prefixes.step)];
	bool whole = !*prefix && strcmp(unit, "count") == 0 && value == floor(value);
	return rounded(value, whole ? 0 : decimals_for(value), prefix, unit);
}

struct quantity quantity_exact(double value, const char *unit)
{
	char digits[24];
	char grouped[32];
	size_t used = 0;

	snprintf(digits, sizeof(digits), "%.0f", value);
	for (const char *digit = digits; *digit; digit++) {
		grouped[used++] = *digit;
		if (*digit != '-' && digit[1] && strlen(digit + 1) % 3 == 0)
			grouped[used++] = ',';
	}
	grouped[used] = '\0';
	return join(value, grouped, "", unit);
}

struct quantity quantity_change(double before, double after)
{
	double percent = after == before ? 0 : 100 * (after - before) / fabs(before);
	char number[32];

	snprintf(number, sizeof(number), "%+.1f", percent);
	return join(percent, strcmp(number + 1, "0.0") == 0 ? "0.0" : number, "", "%");
}

static double factor_on(const struct ladder *ladder, const char *symbol)
{
	for (int step = 0; ladder && step < STEP_COUNT; step++)
		if (strcmp(symbol, ladder->names[step]) == 0)
			return pow(ladder->step, step);
	return 0;
}

double quantity_factor(const char *symbol, const char *unit)
{
	const char *fixed = fixed_symbol(unit);

	if (fixed && strcmp(symbol, fixed) == 0)
		return 1;
	return fmax(factor_on(&prefixes, symbol), factor_on(find_ladder(unit), symbol));
}

const char *quantity_usual_symbol(const char *unit)
{
	const struct ladder *ladder = find_ladder(unit);

	return ladder ? ladder->names[USUAL_STEP] : nullptr;
}
