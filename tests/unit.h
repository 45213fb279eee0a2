/* cmocka, after the headers that it needs first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

/* Whether `scripts/test --long` asked for the full-length run of a stress or seeded test. */
static inline bool is_long_run(void)
{
	return getenv("GPURING_TEST_LONG") != nullptr;
}
