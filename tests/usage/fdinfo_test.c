#include "drivers/usage/fdinfo.h"
#include "tests/unit.h"

#include <stdio.h>
#include <string.h>

#define CLIENT "pos:\t0\nflags:\t02400002\ndrm-driver:\tany\ndrm-client-id:\t14\n"

static struct fdinfo parse(const char *text)
{
	char *copy = strdup(text);
	struct fdinfo info;

	assert_true(fdinfo_parse(copy, &info));
	free(copy);
	return info;
}

static struct fdinfo_engine engine(const struct fdinfo *info, const char *name)
{
	const struct fdinfo_engine *found = fdinfo_find_engine(info, name);

	assert_non_null(found);
	return found ? *found : (struct fdinfo_engine){};
}

static void memory_changes_its_unit(void **)
{
	assert_int_equal(parse(CLIENT "drm-resident-memory:\t36496 KiB\n").resident_bytes,
			 37'371'904);
	assert_int_equal(parse(CLIENT "drm-resident-memory:\t290 MiB\n").resident_bytes,
			 304'087'040);
	assert_int_equal(parse(CLIENT "drm-resident-memory:\t0\n").resident_bytes, 0);
	assert_int_equal(parse(CLIENT "drm-total-memory:\t4 KiB\n").resident_bytes, FDINFO_ABSENT);
}

static void regions_add_up_and_the_old_key_counts_once(void **)
{
	assert_int_equal(
		parse(CLIENT "drm-memory-vram:\t8 KiB\ndrm-memory-gtt: \t2 KiB\n").resident_bytes,
		10240);
	assert_int_equal(parse(CLIENT "drm-resident-vram:\t8 KiB\ndrm-resident-gtt:\t2 KiB\n"
				      "drm-memory-vram:\t8 KiB\ndrm-memory-gtt: \t2 KiB\n")
				 .resident_bytes,
			 10240);
}

static void panthors_own_buffers_are_not_the_clients(void **)
{
	struct fdinfo info = parse(CLIENT "drm-engine-panthor:\t111110952750 ns\n"
					  "drm-total-memory:\t16480 KiB\n"
					  "drm-shared-memory:\t0\n"
					  "drm-resident-memory:\t16 MiB\n"
					  "panthor-resident-memory:\t10396 KiB\n"
					  "panthor-active-memory:\t0\n");

	assert_int_equal(info.client_id, 14);
	assert_int_equal(info.resident_bytes, 16'777'216);
	assert_int_equal(info.total_bytes, 16'875'520);
	assert_int_equal(engine(&info, "panthor").busy_ns, 111'110'952'750);
}

static void keys_that_begin_alike_are_told_apart(void **)
{
	struct fdinfo info = parse(CLIENT "drm-engine-capacity-video:\t2\n"
					  "drm-engine-video:\t700 ns\n"
					  "drm-engine-video-enhance:\t5 ns\n"
					  "drm-engine-capacity-video-enhance:\t0\n"
					  "drm-cycles-rcs:\t30\n"
					  "drm-total-cycles-rcs:\t900\n");

	assert_int_equal(info.engine_count, 3);
	assert_int_equal(engine(&info, "video").capacity, 2);
	assert_int_equal(engine(&info, "video").busy_ns, 700);
	assert_int_equal(engine(&info, "video_enhance").capacity, 1);
	assert_int_equal(engine(&info, "rcs").busy_cycles, 30);
	assert_int_equal(engine(&info, "rcs").elapsed_cycles, 900);
	assert_int_equal(info.total_bytes, FDINFO_ABSENT);
}

static void clocks_are_not_round_and_come_in_any_unit(void **)
{
	assert_int_equal(parse(CLIENT "drm-maxfreq-gpu:\t799999987 Hz\n").top_clock_hz,
			 799'999'987);
	assert_int_equal(parse(CLIENT "drm-maxfreq-gpu:\t19200 KHz\n").top_clock_hz, 19'200'000);
	assert_int_equal(parse(CLIENT "drm-maxfreq-a: 710 MHz\ndrm-curfreq-a: 5 Hz").top_clock_hz,
			 710'000'000);
	assert_int_equal(parse(CLIENT "drm-maxfreq-gpu:\t0 Hz\n").top_clock_hz, FDINFO_ABSENT);
}

static void time_is_absent_while_profiling_is_off(void **)
{
	struct fdinfo info = parse(CLIENT "drm-maxfreq-vertex-tiler:\t800000000 Hz\n");

	assert_int_equal(engine(&info, "vertex_tiler").busy_ns, FDINFO_ABSENT);
}

static void what_is_not_understood_is_skipped(void **)
{
	struct fdinfo info = parse(CLIENT "vendor-table:\n  one 1\n\n  two: 2\n:\n"
					  "drm-client-name:\tdrm-engine-x: 5 ns\n"
					  "drm-engine-negative:\t-5 ns\n"
					  "drm-engine-huge:\t99999999999999999999999 ns\n"
					  "drm-engine-:\t5 ns\n"
					  "drm-total-memory:\t18014398509481984 KiB\n"
					  "drm-resident-memory:\t7 furlongs\n"
					  "drm-engine-gpu:\t42 ns\n");

	assert_int_equal(info.engine_count, 1);
	assert_int_equal(engine(&info, "gpu").busy_ns, 42);
	assert_int_equal(info.total_bytes, FDINFO_ABSENT);
	assert_int_equal(info.resident_bytes, FDINFO_ABSENT);
}

static void a_dma_buf_is_no_client(void **)
{
	char text[] = "pos:\t0\nflags:\t02000002\nsize:\t8294400\ncount:\t2\nexp_name:\tdrm\n";
	struct fdinfo info;

	assert_false(fdinfo_parse(text, &info));
}

static void engines_past_the_limit_are_left_out(void **)
{
	char text[1024] = CLIENT;

	for (int i = 0; i < 2 * FDINFO_ENGINES_MAX; i++)
		snprintf(text + strlen(text), sizeof(text) - strlen(text),
			 "drm-engine-%d-with-a-very-long-name:\t%d ns\n", i, i);

	struct fdinfo info = parse(text);
	assert_int_equal(info.engine_count, FDINFO_ENGINES_MAX);
	assert_int_equal(engine(&info, "7_with_a_very_long_").busy_ns, 7);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(memory_changes_its_unit),
		cmocka_unit_test(regions_add_up_and_the_old_key_counts_once),
		cmocka_unit_test(panthors_own_buffers_are_not_the_clients),
		cmocka_unit_test(keys_that_begin_alike_are_told_apart),
		cmocka_unit_test(clocks_are_not_round_and_come_in_any_unit),
		cmocka_unit_test(time_is_absent_while_profiling_is_off),
		cmocka_unit_test(what_is_not_understood_is_skipped),
		cmocka_unit_test(a_dma_buf_is_no_client),
		cmocka_unit_test(engines_past_the_limit_are_left_out),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
