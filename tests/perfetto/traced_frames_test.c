/* traced's frames, spelt out byte by byte from the protocol's field numbers. */
#include "exporter/traced/frames.h"
#include "tests/unit.h"

#include <errno.h>
#include <string.h>

/* clang-format off */
static const uint8_t start_frame[] = {
	47, 0, 0, 0,
	0x10, 3,				/* request id */
	0x32, 43, 0x08, 1, 0x1a, 39,		/* a reply that succeeded */
	0x0a, 37, 0x08, 9,			/* start instance 9 */
	0x12, 33, 0x0a, 3, 'g', 'p', 'u',	/* its config's name, */
	0x10, 5, 0x20, 6,			/* buffer and session, */
	0x78, 1,				/* an unknown field */
	0xe2, 0x06, 19, 0x08, 0xe8, 0x07,	/* the counters' period, */
	0x10, 0, 0x12, 3, 0x90, 0x01, 7,	/* ids both unpacked and packed, */
	0x32, 2, 'a', '*', 0x32, 3, 'b', 0, 'c', /* and names */
};
/* clang-format on */

static void a_start_gives_its_config(void **)
{
	struct frame frame;
	const struct source_config *config = &frame.config;

	assert_int_equal(frame_decode(start_frame, sizeof(start_frame), &frame),
			 sizeof(start_frame));
	assert_int_equal(frame.kind, FRAME_START);
	assert_int_equal(config->instance_id, 9);
	assert_string_equal(config->name, "gpu");
	assert_int_equal(config->target_buffer, 5);
	assert_int_equal(config->session_id, 6);
	assert_int_equal(config->period_ns, 1000);
	assert_int_equal(numbers_count(&config->counter_ids), 3);
	assert_int_equal(numbers_get(&config->counter_ids, 0), 0);
	assert_int_equal(numbers_get(&config->counter_ids, 1), 144);
	assert_int_equal(numbers_get(&config->counter_ids, 2), 7);
	assert_int_equal(config->counter_names.bytes, 5);
	assert_memory_equal(config->counter_names.data, "a*,b,", 5);
	frame_free(&frame);
}

static void part_of_a_frame_waits_for_the_rest(void **)
{
	struct frame frame;

	for (size_t bytes = 0; bytes < sizeof(start_frame); bytes++)
		assert_int_equal(frame_decode(start_frame, bytes, &frame), 0);
}

static void an_unknown_command_is_skipped(void **)
{
	static const uint8_t data[] = { 10, 0, 0, 0, 0x10, 3, 0x32, 6, 0x08, 1, 0x1a, 2, 0x7a, 0 };
	struct frame frame;

	assert_int_equal(frame_decode(data, sizeof(data), &frame), sizeof(data));
	assert_int_equal(frame.kind, FRAME_OTHER);
	frame_free(&frame);
}

static void refusals_and_nonsense_are_errors(void **)
{
	static const uint8_t frames[][8] = {
		{ 0xfd, 0xff, 1, 0 },		  /* a byte over the limit */
		{ 2, 0, 0, 0, 0x32, 9 },	  /* a field that runs past the end */
		{ 2, 0, 0, 0, 0x3a, 0 },	  /* a request error */
		{ 4, 0, 0, 0, 0x32, 2, 0x08, 0 }, /* a call that failed */
		{ 4, 0, 0, 0, 0x22, 2, 0x08, 1 }, /* a service without methods */
	};
	struct frame frame;

	for (size_t i = 0; i < sizeof(frames) / sizeof(frames[0]); i++)
		assert_int_equal(frame_decode(frames[i], sizeof(frames[i]), &frame), -EPROTO);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_start_gives_its_config),
		cmocka_unit_test(part_of_a_frame_waits_for_the_rest),
		cmocka_unit_test(an_unknown_command_is_skipped),
		cmocka_unit_test(refusals_and_nonsense_are_errors),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
