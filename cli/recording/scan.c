/* Each step returns where it ended, or NULL to leave the line to json-c. */
#include "cli/recording/line.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_WHOLE_DIGITS 19 /* always fit 64 bits */
#define MAX_EXACT_DIGITS 15 /* always fit a double */

static bool is_digit(char character)
{
	return character >= '0' && character <= '9';
}

static char *scan_digits(char *at, uint64_t *value)
{
	uint64_t digits = *value;

	for (; is_digit(*at); at++)
		digits = digits * 10 + (uint64_t)(*at - '0');
	*value = digits;
	return at;
}

static char *scan_exponent(char *at)
{
	uint64_t unused = 0;

	if (*at == '+' || *at == '-')
		at++;
	return is_digit(*at) ? scan_digits(at, &unused) : nullptr;
}

static char *scan_fraction(const char *start, char *at, uint64_t digits, struct member *member)
{
	static const double powers_of_ten[MAX_EXACT_DIGITS + 1] = {
		1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15
	};
	char *point = at;

	if (*point == '.' && (at = scan_digits(point + 1, &digits)) == point + 1)
		return nullptr;
	member->type = MEMBER_NUMBER;
	if (*at != 'e' && *at != 'E' && *start != '-' && at - start <= MAX_EXACT_DIGITS + 1) {
		/* Both are exact, so the quotient is rounded once, as strtod() would. */
		member->number = (double)digits / powers_of_ten[at - point - 1];
		return at;
	}
	if ((*at == 'e' || *at == 'E') && !(at = scan_exponent(at + 1)))
		return nullptr;
	member->number = strtod(start, nullptr);
	return isfinite(member->number) ? at : nullptr;
}

static char *scan_number(char *start, struct member *member)
{
	char *first = start + (*start == '-');
	uint64_t digits = 0;
	char *at = scan_digits(first, &digits);

	if (at == first || at - first > MAX_WHOLE_DIGITS || (*first == '0' && at - first > 1))
		return nullptr;
	if (*at == '.' || *at == 'e' || *at == 'E')
		return scan_fraction(start, at, digits, member);
	if (first > start && (!digits || digits > INT64_MAX))
		return nullptr;
	member->type = first > start ? MEMBER_NUMBER : MEMBER_WHOLE;
	member->whole = digits;
	member->number = first > start ? -(double)digits : (double)digits;
	return at;
}

/* `at` is past the opening quote; the result is at the closing one. */
static char *scan_text(char *at)
{
	static const bool stops[256] = {
		['\0'] = true, ['\n'] = true, ['"'] = true, ['\\'] = true
	};

	while (!stops[(unsigned char)*at])
		at++;
	return *at == '"' ? at : nullptr;
}

static char *scan_value(char *at, struct member *member)
{
	if (*at == '"') {
		member->type = MEMBER_TEXT;
		member->text = ++at;
		if (!(at = scan_text(at)))
			return nullptr;
		member->text_length = (size_t)(at - member->text);
		return at + 1;
	}
	if (*at == 't' && strncmp(at, "true", strlen("true")) == 0) {
		member->type = MEMBER_BOOL;
		member->whole = true;
		return at + strlen("true");
	}
	return scan_number(at, member);
}

/* `values` takes the object of that name; it is NULL inside that object. */
static char *scan_object(char *at, struct members *members, size_t capacity, struct members *values)
{
	if (*at != '{')
		return nullptr;
	if (at[1] == '}')
		return at + 2;
	do {
		struct member *member = &members->items[members->count];

		if (members->count++ == capacity || at[1] != '"')
			return nullptr;
		member->key = at + 2;
		if (!(at = scan_text(at + 2)) || at[1] != ':')
			return nullptr;
		member->key_length = (size_t)(at - member->key);
		if (values && strncmp(member->key, "values\"", strlen("values\"")) == 0) {
			member->type = MEMBER_OTHER;
			values->count = 0;
			at = scan_object(at + 2, values, LINE_MAX_VALUES, nullptr);
		} else {
			at = scan_value(at + 2, member);
		}
	} while (at && *at == ',');
	return at && *at == '}' ? at + 1 : nullptr;
}

static void end_texts(const struct members *members)
{
	for (const struct member *member = members->items; member < members->items + members->count;
	     member++) {
		((char *)member->key)[member->key_length] = '\0';
		if (member->type == MEMBER_TEXT)
			((char *)member->text)[member->text_length] = '\0';
	}
}

bool line_scan(struct line *line, char *text, size_t length)
{
	json_object_put(line->tree);
	line->tree = nullptr;
	line->members = (struct members){ .items = line->member_room };
	line->values = (struct members){ .items = line->value_room };
	if (scan_object(text, &line->members, LINE_MAX_MEMBERS, &line->values) != text + length)
		return false;
	end_texts(&line->members);
	end_texts(&line->values);
	return true;
}
