/* Our own encoder, checked against json-c's strict parser and printf. */
#include "base/array.h"
#include "exporter/json/encode.h"
#include "exporter/json/values.h"
#include "exporter/sink.h"
#include "tests/unit.h"

#include <float.h>
#include <inttypes.h>
#include <json.h>
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define ROUNDS 100000
#define REPLACED "\xef\xbf\xbd"

static uint64_t next_random(void)
{
	static uint64_t seed = 1;

	seed ^= seed << 13;
	seed ^= seed >> 7;
	seed ^= seed << 17;
	return seed;
}

static struct json_object *parse(const char *start, char *end)
{
	struct json_tokener *tokener = json_tokener_new();

	*end = '\0';
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);

	struct json_object *value = json_tokener_parse_ex(tokener, start, (int)(end - start) + 1);
	if (json_tokener_get_error(tokener) != json_tokener_success)
		fail_msg("not JSON: %s", start);
	json_tokener_free(tokener);
	return value;
}

static void expect_json(const char *start, char *end, const char *expected_text)
{
	struct json_object *value = parse(start, end);
	struct json_object *expected = json_tokener_parse(expected_text);

	if (!json_object_equal(value, expected))
		fail_msg("got %s, expected %s", start, expected_text);
	json_object_put(value);
	json_object_put(expected);
}

static void check_whole(uint64_t value)
{
	char ours[JSON_NUMBER_BYTES];
	char theirs[JSON_NUMBER_BYTES];

	*json_put_uint(ours, value) = '\0';
	snprintf(theirs, sizeof(theirs), "%" PRIu64, value);
	assert_string_equal(ours, theirs);
	*json_put_int(ours, (int64_t)value) = '\0';
	snprintf(theirs, sizeof(theirs), "%" PRId64, (int64_t)value);
	assert_string_equal(ours, theirs);
	if (value > UINT64_C(1) << DBL_MANT_DIG)
		return;
	*json_put_number(ours, (double)value) = '\0';
	assert_string_equal(ours, theirs);
}

static void whole_numbers_are_exact(void **)
{
	/* Each half of eight digits is split on its own, so this covers every case of both. */
	for (uint64_t half = 0; half < 10000; half++)
		check_whole(half * 10001);
	for (uint64_t power = 1; power <= UINT64_MAX / 10; power *= 10)
		for (uint64_t near = 10 * power - 1; near <= 10 * power + 1; near++)
			check_whole(near);
	check_whole(UINT64_MAX);
	check_whole((uint64_t)INT64_MIN);
	for (int i = 0; i < ROUNDS; i++)
		check_whole(next_random() >> i % 64);
}

static void check_fraction(char *(*put)(char *, double), double value, double tolerance)
{
	char text[JSON_NUMBER_BYTES];
	struct json_object *parsed = parse(text, put(text, value));

	if (!(fabs(json_object_get_double(parsed) - value) <= tolerance * fabs(value)))
		fail_msg("%.17g became %s", value, text);
	json_object_put(parsed);
}

static void fractions_keep_their_digits(void **)
{
	static const struct {
		double value;
		const char *text;
	} cases[] = { { 76.5, "76.5" },		{ 0.05, "0.05" },	 { -12.25, "-12.25" },
		      { 99.99999999, "100" },	{ 1e-9, "0.000000001" }, { 1.0 / 3, "0.3333333" },
		      { 1234567.5, "1234568" }, { -0.0, "0" },		 { NAN, "null" },
		      { INFINITY, "null" } };
	char text[JSON_NUMBER_BYTES];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		*json_put_number(text, cases[i].value) = '\0';
		assert_string_equal(text, cases[i].text);
	}
	for (int i = 0; i < ROUNDS; i++) {
		double value = ldexp((double)(int64_t)next_random(), i % 140 - 120);

		check_fraction(json_put_number, value, 5.1e-7);
		check_fraction(json_put_exact, value, 0);
	}
}

static void outside_text_stays_text(void **)
{
	static const char *const cases[][2] = {
		{ "a\"b\\c\n\x1b[2J\x7f", "a\"b\\c\n\x1b[2J\x7f" },
		{ "é漢😀\xe2\x80\xa8\xc2\x9b", "é漢😀\xe2\x80\xa8\xc2\x9b" },
		{ "\xff\xc0\x80", REPLACED REPLACED REPLACED },
		{ "\xed\xa0\x80", REPLACED REPLACED REPLACED },
		{ "cut\xe6\xbc", "cut" REPLACED REPLACED },
	};
	char text[JSON_STRING_BYTES(32)];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct json_object *parsed = parse(text, json_put_string(text, cases[i][0]));

		assert_string_equal(json_object_get_string(parsed), cases[i][1]);
		assert_null(strpbrk(text, "\n\x1b\x7f\x9b"));
		json_object_put(parsed);
	}
}

static void values_leave_out_what_is_unknown(void **)
{
	static const struct gpuring_field fields[] = {
		{ .name = "UNKNOWN", .states = "", .kind = GPURING_KIND_TOTAL },
		{ .name = "A_NAME_THAT_IS_LONGER_THAN_ONE_BLOCK_OF_KEY_BYTES", .states = "" },
		{ .name = "LARGE", .states = "", .kind = GPURING_KIND_TOTAL },
		{ .name = "CORES", .states = "", .kind = GPURING_KIND_CONSTANT },
		{ .name = "heat", .states = "", .kind = GPURING_KIND_LEVEL },
		{ .name = "power", .states = "off on", .kind = GPURING_KIND_STATE },
	};
	const struct gpuring_field *pointers[ARRAY_SIZE(fields)];
	struct stream stream = { .fields = pointers, .field_count = ARRAY_SIZE(fields) };
	struct json_values table;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		pointers[i] = &fields[i];
	assert_int_equal(json_values_prepare(&table, &stream), 0);

	char *text = test_malloc(table.max_bytes);
	expect_json(
		text,
		json_values_put(text, &table, &stream, (double[]){ NAN, 0, 0x1p53, 4, -7.5, 1 }),
		"{\"A_NAME_THAT_IS_LONGER_THAN_ONE_BLOCK_OF_KEY_BYTES\":0,"
		"\"LARGE\":9007199254740992,\"heat\":-7.5,\"power\":\"on\"}");
	expect_json(
		text,
		json_values_put(text, &table, &stream, (double[]){ NAN, NAN, NAN, 4, NAN, NAN }),
		"{}");
	test_free(text);
	json_values_free(&table);
}

static void an_event_is_one_line(void **)
{
	const struct event_argument arguments[] = {
		{ .name = "in\"t", .type = EVENT_INT, .as_int = -3 },
		{ .name = "double", .type = EVENT_DOUBLE, .as_double = 0.1234567890123 },
		{ .name = "nan", .type = EVENT_DOUBLE, .as_double = NAN },
		{ .name = "text", .type = EVENT_STRING, .as_string = "a\nb" },
	};
	const struct event event = {
		EVENT_SLICE,	      900, 100, 7, 8, "game", "queue", "blit\n", 5, arguments,
		ARRAY_SIZE(arguments)
	};
	int fd = memfd_create("lines", 0);
	char text[1024] = {};
	struct sink *sink;

	snprintf(text, sizeof(text), "/proc/self/fd/%d", fd);
	assert_int_equal(sink_open(text, true, &sink), 0);

	struct output *output = json_output_open(sink);
	output->ops->event(output, &event);
	assert_int_equal(output->ops->close(output), 0);

	char *end = text + read(fd, text, sizeof(text) - 1);
	char *second_line = strchr(text, '\n') + 1;
	assert_ptr_equal(strchr(second_line, '\n'), end - 1);
	expect_json(second_line, end,
		    "{\"type\":\"slice\",\"ts_ns\":900,\"dur_ns\":100,\"pid\":7,\"tid\":8,"
		    "\"process\":\"game\",\"track\":\"queue\",\"name\":\"blit\\n\","
		    "\"submission_id\":5,\"values\":{\"in\\\"t\":-3,\"double\":0.1234567890123,"
		    "\"nan\":null,\"text\":\"a\\nb\"}}");
	close(fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(whole_numbers_are_exact),
		cmocka_unit_test(fractions_keep_their_digits),
		cmocka_unit_test(outside_text_stays_text),
		cmocka_unit_test(values_leave_out_what_is_unknown),
		cmocka_unit_test(an_event_is_one_line),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
