#include "exporter/json/encode.h"

#include "base/text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define SHORT_DIGITS 8
#define SEVEN_DIGITS 1e6 /* the least number that has them */
#define SMALLEST_PLAIN 1e-9
#define LARGEST_PLAIN 0x1p63

static char *put_escape(char *out, uint32_t character)
{
	*out++ = '\\';
	if (character == '"' || character == '\\') {
		*out++ = (char)character;
		return out;
	}
	*out++ = 'u';
	for (int shift = 12; shift >= 0; shift -= 4)
		*out++ = "0123456789abcdef"[character >> shift & 0xf];
	return out;
}

char *json_put_string(char *out, const char *text)
{
	*out++ = '"';
	while (*text) {
		if (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\') {
			*out++ = *text++;
			continue;
		}

		const char *start = text;
		uint32_t character = text_next(&text);
		if (character <= '~' || character == TEXT_REPLACEMENT || text_is_control(character))
			out = put_escape(out, character);
		else
			out = mempcpy(out, start, (size_t)(text - start));
	}
	*out++ = '"';
	return out;
}

char *json_put_uint(char *out, uint64_t value)
{
	if (value < JSON_SHORT_LIMIT)
		return json_put_short(out, (uint32_t)value);
	out = json_put_uint(out, value / JSON_SHORT_LIMIT);
	json_store_digits(out, json_split_digits((uint32_t)(value % JSON_SHORT_LIMIT)));
	return out + SHORT_DIGITS;
}

char *json_put_int(char *out, int64_t value)
{
	if (value < 0)
		*out++ = '-';
	return json_put_uint(out, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* Writes `mantissa` with a point before its last `decimals` digits, and no zeros at the end. */
static char *put_decimal(char *out, uint32_t mantissa, size_t decimals)
{
	char digits[2 * SHORT_DIGITS] = {};
	size_t length = (size_t)(json_put_short(digits, mantissa) - digits);
	size_t whole = length > decimals ? length - decimals : 0;

	if (whole) {
		memcpy(out, digits, SHORT_DIGITS);
		out += whole;
		*out++ = '.';
	} else {
		memcpy(out, "0.00000000", sizeof("0.00000000"));
		out += strlen("0.") + decimals - length;
	}
	memcpy(out, digits + whole, SHORT_DIGITS);
	out += length - whole;
	while (out[-1] == '0')
		out--;
	return out - (out[-1] == '.');
}

char *json_put_number(char *out, double value)
{
	double size = fabs(value);
	size_t decimals = 0;

	if (size == 0)
		return json_put_short(out, 0);
	if (!(size >= SMALLEST_PLAIN && size < LARGEST_PLAIN))
		return json_put_exact(out, value);
	if (value < 0)
		*out++ = '-';
	if (size >= SEVEN_DIGITS) {
		int64_t whole = (int64_t)size;

		return json_put_uint(out, (uint64_t)whole + (size - (double)whole >= 0.5));
	}
	for (; size < SEVEN_DIGITS; decimals++)
		size *= 10;
	/* NOLINTNEXTLINE(bugprone-incorrect-roundings): it is positive, and lround() is a call */
	return put_decimal(out, (uint32_t)(size + 0.5), decimals);
}

char *json_put_exact(char *out, double value)
{
	if (!isfinite(value))
		return mempcpy(out, "null", strlen("null"));

	int length = snprintf(out, JSON_NUMBER_BYTES, "%.*g", DBL_DIG, value);
	if (strtod(out, nullptr) != value)
		length = snprintf(out, JSON_NUMBER_BYTES, "%.*g", DBL_DECIMAL_DIG, value);

	/* The program may have set a locale with a decimal comma. */
	char *comma = strchr(out, ',');
	if (comma)
		*comma = '.';
	return out + length;
}
