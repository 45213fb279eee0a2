/* The source on an xe GPU with one client. Its sysfs is a folder, and its scans are counted. */
#include "base/array.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/folder.h"
#include "drivers/source.h"
#include "drivers/usage/clients.h"
#include "ring/layout.h"
#include "tests/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

#define TICK_NS (100 * NS_PER_MS)
#define CYCLES_PER_MS UINT64_C(19200)
#define CLIENT_BYTES 4096
#define CLOCK_FOLDER "tile0/gt0/freq0"

static struct rig {
	struct gpu gpu;
	struct source source;
	struct fdinfo_engine engine;
	uint64_t now_ns;
	unsigned scans;
	unsigned rows;
	bool others_hidden;
} rig;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
int clock_gettime(clockid_t, struct timespec *now)
{
	*now = timespec_from_ns(rig.now_ns);
	return 0;
}

static int refuse_node(const struct gpu *)
{
	return -EACCES;
}

static int scan_clients(const struct gpu *, struct drm_client *clients, size_t capacity)
{
	assert_true(capacity >= 2);
	rig.scans++;
	clients[0] = (struct drm_client){ .pid = 100,
					  .info = { .client_id = 1,
						    .resident_bytes = CLIENT_BYTES,
						    .engine_count = 1,
						    .engines = { rig.engine } } };
	clients[1] = (struct drm_client){ .pid = DRM_CLIENTS_UNSEEN };
	return 1 + rig.others_hidden;
}

static void publish(struct source *, uint64_t ts_ns)
{
	assert_int_equal(ts_ns, rig.now_ns);
}

static void publish_row(struct source *, const struct source_owner *owner)
{
	rig.rows += !owner->gone;
}

static const char *in_sysfs(const char *name)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", rig.gpu.sysfs, name);
	return path;
}

static void set_file(const char *name, const char *text)
{
	assert_int_equal(file_write(in_sysfs(name), O_CREAT, text), 0);
}

static int begin(void **)
{
	static const char *const folders[] = { "power", "tile0", "tile0/gt0", CLOCK_FOLDER };
	static const struct source_host host = { .open_node = refuse_node,
						 .scan_clients = scan_clients };
	static const struct source_sink sink = { .publish = publish, .publish_row = publish_row };

	rig = (struct rig){
		.gpu = { .driver = "xe", .sysfs = "/tmp/gpuring-XXXXXX", .render_minor = 128 },
		.source = { .ops = &usage_source, .host = &host, .sink = &sink, .gpu = &rig.gpu },
		.engine = { "rcs", 1, FDINFO_ABSENT, .elapsed_cycles = 5000 * CYCLES_PER_MS },
		.now_ns = NS_PER_S,
	};
	assert_non_null(mkdtemp(rig.gpu.sysfs));
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		assert_int_equal(mkdir(in_sysfs(folders[i]), S_IRWXU), 0);
	set_file("power/runtime_status", "active\n");
	set_file(CLOCK_FOLDER "/rp0_freq", "1300\n");
	set_file(CLOCK_FOLDER "/max_freq", "1100\n");
	assert_int_equal(source_open(&rig.source), 0);
	rig.source.feeds[GPURING_FEED_PROCESSES].wanted = true;
	return 0;
}

static int end(void **)
{
	usage_source.stop(&rig.source);
	source_close(&rig.source);
	folder_remove(rig.gpu.sysfs);
	return 0;
}

static uint64_t device_word(const char *name)
{
	const struct source_feed *feed = &rig.source.feeds[GPURING_FEED_DEVICE];
	const uint64_t *word = feed->values;

	for (const struct gpuring_field *field = feed->fields; strcmp(field->name, name) != 0;
	     field++)
		word += field->kind != GPURING_KIND_METRIC;
	return *word;
}

static void start(void)
{
	assert_int_equal(usage_source.configure(&rig.source, TICK_NS, true), GPURING_CAUSE_NONE);
}

/* One period, in which the GPU's clock ran for `clock_ms`. Returns the milliseconds charged. */
static long tick(unsigned clock_ms, unsigned busy_ms)
{
	uint64_t before_ns = device_word("ENGINE_RCS_NS");

	rig.now_ns += TICK_NS;
	rig.engine.elapsed_cycles += clock_ms * CYCLES_PER_MS;
	rig.engine.busy_cycles += busy_ms * CYCLES_PER_MS;
	assert_int_equal(usage_source.sample(&rig.source), GPURING_CAUSE_NONE);
	return lround((double)(device_word("ENGINE_RCS_NS") - before_ns) / NS_PER_MS);
}

static void nothing_that_would_wake_it_is_read_while_it_sleeps(void **)
{
	start();
	assert_int_equal(tick(100, 30), 30);
	assert_int_equal(device_word("memory_resident"), source_level(CLIENT_BYTES));
	assert_int_equal(device_word("clock_max"), source_level(1100e6));

	rig.scans = rig.rows = 0;
	set_file("power/runtime_status", "suspending\n");
	assert_int_equal(tick(0, 0), 0);
	set_file("power/runtime_status", "suspended\n");
	start();
	assert_int_equal(tick(0, 0), 0);
	assert_int_equal(rig.scans, 0);
	assert_int_equal(rig.rows, 2);
	assert_int_not_equal(device_word("ENGINE_RCS_NS"), SOURCE_UNKNOWN);
	assert_int_equal(device_word("memory_resident"), source_level(NAN));
	assert_int_equal(device_word("clock_max"), source_level(NAN));
}

static void work_around_a_sleep_is_charged_whatever_its_clock_did(void **)
{
	/* It ran on, stopped, or started again. */
	static const int clock_steps_ms[] = { 900, 0, -5000 };

	start();
	for (size_t i = 0; i < ARRAY_SIZE(clock_steps_ms); i++) {
		assert_int_equal(tick(100, 20), 20);
		set_file("power/runtime_status", "suspended\n");
		assert_int_equal(tick(0, 5), 0);
		rig.engine.elapsed_cycles += (uint64_t)clock_steps_ms[i] * CYCLES_PER_MS;
		set_file("power/runtime_status", "active\n");
		assert_int_equal(tick(50, 40), 45);
	}
	assert_int_equal(tick(100, 70), 70);
}

static void the_first_work_is_unknown_if_it_slept_at_the_start(void **)
{
	set_file("power/runtime_status", "suspended\n");
	start();
	assert_int_equal(tick(0, 0), 0);
	set_file("power/runtime_status", "active\n");
	tick(50, 40);
	assert_int_equal(device_word("ENGINE_RCS_NS"), SOURCE_UNKNOWN);
	tick(100, 30);
	assert_int_equal(tick(100, 70), 70);
}

static void no_reader_can_subtract_across_a_time_with_hidden_clients(void **)
{
	start();

	uint64_t before_ns = device_word("ENGINE_RCS_NS");
	rig.others_hidden = true;
	tick(100, 30);
	assert_int_equal(device_word("ENGINE_RCS_NS"), SOURCE_UNKNOWN);
	rig.others_hidden = false;
	tick(100, 30);
	assert_true(device_word("ENGINE_RCS_NS") - before_ns >= RECORD_TOTAL_LEAP);
	assert_int_equal(tick(100, 30), 30);
}

#define SOURCE_TEST(test) cmocka_unit_test_setup_teardown(test, begin, end)

int main(void)
{
	const struct CMUnitTest tests[] = {
		SOURCE_TEST(nothing_that_would_wake_it_is_read_while_it_sleeps),
		SOURCE_TEST(work_around_a_sleep_is_charged_whatever_its_clock_did),
		SOURCE_TEST(the_first_work_is_unknown_if_it_slept_at_the_start),
		SOURCE_TEST(no_reader_can_subtract_across_a_time_with_hidden_clients),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
