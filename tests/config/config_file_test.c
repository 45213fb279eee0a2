#include "base/array.h"
#include "base/file.h"
#include "config/config.h"
#include "tests/unit.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct config config;
static char logged[1024];

static int load_bytes(const char *text, size_t bytes)
{
	int file = memfd_create("config", 0);
	int log = memfd_create("log", 0);
	int standard_error = dup(STDERR_FILENO);
	char path[64];

	assert_int_equal(write(file, text, bytes), bytes);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	config_set_defaults(&config);
	dup2(log, STDERR_FILENO);
	int result = config_load(&config, path);
	dup2(standard_error, STDERR_FILENO);
	file_reread(log, logged, sizeof(logged));
	close(standard_error);
	close(log);
	close(file);
	return result;
}

static int load(const char *text)
{
	return load_bytes(text, strlen(text));
}

static void expect_message(const char *words)
{
	if (!strstr(logged, words) || strchr(logged, '\n'))
		fail_msg("expected one line with '%s', got '%s'", words, logged);
}

static void files_as_people_save_them_read_alike(void **)
{
	static const char *const texts[] = {
		"{\"history\":\"2m\",\"counters\":\"a,B\",\"set_switches\":false}",
		"\xef\xbb\xbf{\r\n\"history\" : \"2m\",\r\n\r\n\"counters\": [\"a\", \"B\"],\r\n"
		"\"set_switches\": false\r\n}\r\n\r\n",
		"// not { this }\n{ /* \"history\": \"1s\", */ \"history\" /* : */ : \"2m\", // }\n"
		"\"counters\": \"a,B\", \"set_switches\": false /* , */, }\n// the end",
		"{\"hist\\u006fry\":\"2m\",\"counters\":\"a,B\",\"set_switches\":false}",
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		assert_int_equal(load(texts[i]), 0);
		assert_string_equal(logged, "");
		assert_int_equal(config.history_ns, 120'000'000'000);
		assert_string_equal(config.counters, "a,B");
		assert_false(config.set_switches);
	}
}

static void empty_and_shipped_files_give_the_defaults(void **)
{
	assert_int_equal(load(""), 0);
	assert_int_equal(load("\n// nothing yet\n"), 0);
	assert_int_equal(load("{ }"), 0);
	assert_int_equal(config_load(&config, SHIPPED_CONFIG), 0);
	assert_true(config.set_switches);
	assert_int_equal(config.history_ns, 0);
	assert_string_equal(config.events_socket, "");
}

static void errors_give_the_place_and_the_cause(void **)
{
	static const char *const cases[][2] = {
		{ "{\n  \"histroy\": \"1m\"\n}",
		  ":2:3: histroy: unknown key; did you mean \"history\"?" },
		{ "{\"history\": \"1m\",\n\"history\": \"2m\"}",
		  ":2:1: history: this key is given twice" },
		{ "{\"history\": \"1m\"\n\"deflate\": true}", ":2:1: object value separator" },
		{ "{\"history\": 60}", ":1:2: history: '60' is not a duration" },
		{ "{\"history\": \"2h\"}", "give at most 1h" },
		{ "{\"set_switches\": \"false\"}", "set_switches: give true or false" },
		{ "{\"socket\": null}", "socket: give a string, not null" },
		{ "{\"socket\": \"a\\u0000b\"}", "socket: give a string" },
		{ "{\"counters\": [\"a\", 1]}", "counters: each item must be a string" },
		{ "```json\n{}\n```", ":1:1: a Markdown fence" },
		{ "# note\n{}", ":1:1: a comment begins with //" },
		{ "{\xe2\x80\x9chistory\xe2\x80\x9d: 1}",
		  ":1:2: a character that JSON does not allow" },
		{ "{\"history\": \"1m\"", "unexpected end of data" },
		{ "{}\n{}", ":2:1: there is more text" },
		{ "[]", "must be one object" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(load(cases[i][0]), -EINVAL);
		expect_message(cases[i][1]);
	}
}

static void other_files_are_named_for_what_they_are(void **)
{
	static char large[70000];

	assert_int_equal(load_bytes("\xff\xfe{\0}\0", 6), -EINVAL);
	expect_message("UTF-16");
	memset(large, ' ', sizeof(large));
	assert_int_equal(load_bytes(large, sizeof(large)), -EINVAL);
	expect_message("64 KiB");
	assert_int_equal(config_load(&config, SHIPPED_CONFIG ".absent"), -ENOENT);
}

static void the_environment_outranks_the_files_socket(void **)
{
	unsetenv("GPURING_SOCKET");
	assert_int_equal(load("{\"socket\": \"/a\"}"), 0);
	assert_string_equal(config.socket, "/a");
	setenv("GPURING_SOCKET", "/b", 1);
	assert_int_equal(load("{\"socket\": \"/a\"}"), 0);
	assert_string_equal(config.socket, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(files_as_people_save_them_read_alike),
		cmocka_unit_test(empty_and_shipped_files_give_the_defaults),
		cmocka_unit_test(errors_give_the_place_and_the_cause),
		cmocka_unit_test(other_files_are_named_for_what_they_are),
		cmocka_unit_test(the_environment_outranks_the_files_socket),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
