/* Running totals that can go uncounted for a while. */
#pragma once

#include "ring/layout.h"

/* Leaps wrap below the top bit, which means unknown. To a reader, the wrap is one more leap. */
#define TOTAL_MODULUS (UINT64_C(1) << 62)

/* For when a total becomes unknown: it then is for any window that spans this moment. */
static inline void total_leap(uint64_t *total)
{
	*total = (*total + RECORD_TOTAL_LEAP) % TOTAL_MODULUS;
}
