#include "config/nearest.h"

#include "base/array.h"

#include <ctype.h>
#include <string.h>

#define LONGEST_NAME 96

/* Levenshtein's distance, one row at a time. */
static size_t edit_distance(const char *from, const char *to)
{
	size_t row[LONGEST_NAME + 1];
	size_t length = strnlen(to, LONGEST_NAME);

	for (size_t i = 0; i <= length; i++)
		row[i] = i;
	for (; *from; from++) {
		size_t diagonal = row[0]++;

		for (size_t i = 1; i <= length; i++) {
			size_t replaced = diagonal + (tolower((unsigned char)*from) !=
						      tolower((unsigned char)to[i - 1]));

			diagonal = row[i];
			row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + 1);
		}
	}
	return row[length];
}

void nearest_consider(struct nearest *nearest, const char *candidate)
{
	size_t distance = edit_distance(nearest->typed, candidate);

	if (distance > strlen(candidate) / 2 || (nearest->name && distance >= nearest->distance))
		return;
	nearest->name = candidate;
	nearest->distance = distance;
}
