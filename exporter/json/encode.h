/*
 * JSON's strings and numbers (the library gpuring_json). Each call writes at `out` and returns the
 * end, without a NUL; it may overwrite the rest of the room that it is promised.
 */
#pragma once

#include <stdint.h>
#include <string.h>

#define JSON_NUMBER_BYTES 32
#define JSON_STRING_BYTES(length) (6 * (length) + 2)
#define JSON_SHORT_LIMIT 100'000'000

/* With its quotes. Control characters are escaped, and a byte that is not UTF-8 becomes U+FFFD. */
char *json_put_string(char *out, const char *text);

char *json_put_uint(char *out, uint64_t value);
char *json_put_int(char *out, int64_t value);

/* A whole number exactly, any other to at least 7 digits; null if it is not finite. */
char *json_put_number(char *out, double value);

/* Slower, with all the digits that it takes to read the same double back. */
char *json_put_exact(char *out, double value);

/* Eight decimal digits as numbers, one to a byte, the first in the lowest. */
static inline uint64_t json_split_digits(uint32_t value)
{
	/* Each step divides all lanes at once, by multiplying with a reciprocal. */
	uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
	uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007f0000007f);
	uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
	uint64_t tens = (twos * 103 >> 10) & UINT64_C(0x000f000f000f000f);

	return tens | (twos - 10 * tens) << 8;
}

static inline void json_store_digits(char *out, uint64_t digits)
{
	static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the lowest byte comes first");
	digits |= UINT64_C(0x3030303030303030);
	memcpy(out, &digits, sizeof(digits));
}

/* A value below JSON_SHORT_LIMIT. Counters are noisy, so it does not branch on their length. */
static inline char *json_put_short(char *out, uint32_t value)
{
	uint64_t digits = json_split_digits(value);
	unsigned leading_zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;

	json_store_digits(out, digits >> 8 * leading_zeros);
	return out + sizeof(digits) - leading_zeros;
}
