#include "config/config.h"
#include "config/nearest.h"
#include "tests/unit.h"

#include <errno.h>
#include <string.h>

static void flags_set_every_key(void **)
{
	static const char *const flags[][2] = {
		{ "socket", "@a" },	 { "state-dir", "/b" },	   { "set_switches", "no" },
		{ "history", "5m" },	 { "format", "perfetto" }, { "output", "c" },
		{ "period", "250us" },	 { "counters", "d,E*" },   { "deflate", "true" },
		{ "events-socket", "f" }
	};
	struct config config;

	config_set_defaults(&config);
	for (size_t i = 0; i < sizeof(flags) / sizeof(flags[0]); i++)
		assert_int_equal(config_set(&config, flags[i][0], flags[i][1]), 0);
	assert_string_equal(config.socket, "@a");
	assert_string_equal(config.state_dir, "/b");
	assert_false(config.set_switches);
	assert_int_equal(config.history_ns, 300'000'000'000);
	assert_int_equal(config.format, CONFIG_FORMAT_PERFETTO);
	assert_string_equal(config.output, "c");
	assert_int_equal(config.period_ns, 250000);
	assert_string_equal(config.counters, "d,E*");
	assert_true(config.deflate);
	assert_string_equal(config.events_socket, "f");

	assert_int_equal(config_set(&config, "history", "off"), 0);
	assert_int_equal(config.history_ns, 0);
}

static void a_refused_flag_changes_nothing(void **)
{
	char too_long[CONFIG_PATH_BYTES + 1] = {};
	const char *const flags[][2] = { { "history", "61m" }, { "history", "5" },
					 { "period", "off" },  { "period", "25h" },
					 { "format", "xml" },  { "set_switches", "maybe" },
					 { "socket", "" },     { "socket", too_long },
					 { "nothing", "1" } };
	struct config config;

	memset(too_long, 'x', CONFIG_PATH_BYTES);
	config_set_defaults(&config);
	for (size_t i = 0; i < sizeof(flags) / sizeof(flags[0]); i++)
		assert_int_equal(config_set(&config, flags[i][0], flags[i][1]), -EINVAL);
	assert_int_equal(config.history_ns + config.period_ns, 0);
	assert_int_equal(config.format, CONFIG_FORMAT_NONE);
	assert_true(config.set_switches);
	assert_string_equal(config.socket, "");
}

static const char *nearest_to(const char *typed)
{
	static const char *const names[] = { "GPU_ACTIVE", "gpu_busy", "clock", "clock_max" };
	struct nearest nearest = { .typed = typed };

	for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++)
		nearest_consider(&nearest, names[i]);
	return nearest.name;
}

static void only_a_close_name_is_suggested(void **)
{
	assert_string_equal(nearest_to("gpu_active"), "GPU_ACTIVE");
	assert_string_equal(nearest_to("gpu_bsuy"), "gpu_busy");
	assert_string_equal(nearest_to("clockmax"), "clock_max");
	assert_null(nearest_to("voltage"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(flags_set_every_key),
		cmocka_unit_test(a_refused_flag_changes_nothing),
		cmocka_unit_test(only_a_close_name_is_suggested),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
