/* The known name that a misspelt one most resembles. */
#pragma once

#include <stddef.h>

struct nearest {
	const char *typed;
	const char *name; /* NULL until a candidate comes close enough */
	size_t distance;
};

/* Keeps `candidate` if it is the closest so far. Case is ignored. */
void nearest_consider(struct nearest *nearest, const char *candidate);
