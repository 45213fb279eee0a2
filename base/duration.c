#include "base/duration.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/log.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_NS (NS_PER_S * 3600 * 24 * 366)

static const struct {
	const char *suffix;
	uint64_t ns;
} units[] = {
	{ "h", 3600 * NS_PER_S }, { "m", 60 * NS_PER_S }, { "s", NS_PER_S }, { "ms", NS_PER_MS },
	{ "us", NS_PER_US },	  { "µs", NS_PER_US },	  { "ns", 1 },
};

int duration_parse(const char *what, const char *text, uint64_t *ns)
{
	char *suffix;
	double number = strtod(text, &suffix);

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		double value = number * (double)units[i].ns + 0.5;

		if (suffix != text + strspn(text, "0123456789.") || suffix == text ||
		    strcmp(suffix, units[i].suffix) != 0)
			continue;
		if (value < 1 || value > (double)LONGEST_NS) {
			log_error("%s: '%s' is out of range; give more than 0 and at most a year",
				  what, text);
			return -ERANGE;
		}
		*ns = (uint64_t)value;
		return 0;
	}
	log_error(
		"%s: '%s' is not a duration; give a number and a unit, as in 500us, 10ms, 2s or 5m",
		what, text);
	return -EINVAL;
}

struct duration_text duration_format(uint64_t ns)
{
	struct duration_text result;
	size_t i = 0;

	while (ns < units[i].ns && i + 1 < ARRAY_SIZE(units))
		i++;
	snprintf(result.text, sizeof(result.text), "%.4g%s", (double)ns / (double)units[i].ns,
		 units[i].suffix);
	return result;
}
