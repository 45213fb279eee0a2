/* The processes feed and the history: baselines, laps, short-lived clients and rewinding. */
#include "base/file.h"
#include "base/folder.h"
#include "sim/board.h"
#include "tests/faults/watcher.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIELD "ENGINE_FRAGMENT_NS"
#define TICK_NS (100 * NS_PER_MS)
#define FIRST_PID 4'000'000

static struct watcher watch_rows(uint64_t period_ns)
{
	struct watcher watcher = watcher_open(GPURING_FEED_PROCESSES, FIELD);

	watcher_start(&watcher, period_ns, GPURING_WAKE_DEFAULT);
	return watcher;
}

static struct watcher look_back(uint64_t ago_ns)
{
	struct watcher watcher = watcher_open(GPURING_FEED_PROCESSES, FIELD);

	gpuring_reader_rewind(watcher.reader, ago_ns);
	watcher_start(&watcher, NS_PER_S, GPURING_WAKE_DEFAULT);
	watcher_finish(&watcher);
	return watcher;
}

static void begin(uint64_t history_ns)
{
	world_create("rk3568,run=off", 0);
	world.history_ns = history_ns;
	world_start_sampler();
}

static void write_file(const char *path, const char *text)
{
	assert_int_equal(file_write(path, O_CREAT, text), 0);
}

static void set_busy(int pid, unsigned busy_ns)
{
	char text[SIM_TEXT_BYTES];

	snprintf(text, sizeof(text),
		 "drm-driver:\tpanfrost\ndrm-client-id:\t%d\ndrm-engine-fragment:\t%u ns\n", pid,
		 busy_ns);
	write_file(world_path("/proc/%d/fdinfo/5", pid), text);
}

static void add_client(int pid)
{
	assert_int_equal(mkdir(world_path("/proc/%d", pid), S_IRWXU), 0);
	assert_int_equal(mkdir(world_path("/proc/%d/fd", pid), S_IRWXU), 0);
	assert_int_equal(mkdir(world_path("/proc/%d/fdinfo", pid), S_IRWXU), 0);
	assert_int_equal(symlink("/dev/dri/renderD128", world_path("/proc/%d/fd/5", pid)), 0);
	write_file(world_path("/proc/%d/cgroup", pid), "0::/short.scope\n");
	set_busy(pid, 0);
	/* Opening the node is what announces the client. */
	assert_int_equal(close(file_open("%s", world_path("/dev/dri/renderD128"))), 0);
}

static void live_briefly(int pid, unsigned busy_ns)
{
	add_client(pid);
	world_run(2 * TICK_NS);
	set_busy(pid, busy_ns);
	world_run(2 * TICK_NS);
	/* As in /proc, a file that is still open gives nothing more. */
	write_file(world_path("/proc/%d/fdinfo/5", pid), "");
	folder_remove(world_path("/proc/%d", pid));
}

static void work_then_unbind(void)
{
	world_set("frames=20");
	world_run(2 * NS_PER_S);
	world_set("bound=off");
	world_run(4 * NS_PER_S);
}

static void bind_and_rest(void)
{
	world_set("bound=on");
	world_run(2 * NS_PER_S);
}

static void assert_measured_idle(const struct watcher *watcher)
{
	assert_true(watcher->unmeasured_ns > 0);
	assert_true(watcher->unmeasured_ns < watcher->end_ns - watcher->start_ns);
	assert_true(watcher->total == 0 && watcher->cgroups_total == 0);
	assert_int_equal(watcher->gone_clients, 0);
}

static void who_joins_in_a_gap_is_not_charged_the_past(void **)
{
	begin(0);
	struct watcher early = watch_rows(TICK_NS);
	struct watcher late = watcher_open(GPURING_FEED_PROCESSES, FIELD);
	work_then_unbind();
	watcher_start(&late, TICK_NS, GPURING_WAKE_DEFAULT);
	bind_and_rest();
	watcher_finish(&early);
	watcher_finish(&late);
	assert_true(early.total > 0);
	assert_measured_idle(&late);
}

static void nor_if_the_rows_were_unwanted_for_a_moment(void **)
{
	begin(0);
	struct watcher device = watcher_open(GPURING_FEED_DEVICE, FIELD);
	watcher_start(&device, TICK_NS, GPURING_WAKE_NEVER);
	struct watcher early = watch_rows(TICK_NS);
	struct watcher late = watcher_open(GPURING_FEED_PROCESSES, FIELD);
	work_then_unbind();
	watcher_finish(&early);
	world_run(NS_PER_MS);
	watcher_start(&late, TICK_NS, GPURING_WAKE_DEFAULT);
	bind_and_rest();
	watcher_finish(&late);
	watcher_finish(&device);
	assert_measured_idle(&late);
}

static void nor_is_who_rewinds_into_a_gap(void **)
{
	begin(60 * NS_PER_S);
	world_run(TICK_NS);
	work_then_unbind();
	bind_and_rest();

	struct watcher watcher = look_back(4 * NS_PER_S);
	assert_measured_idle(&watcher);
	assert_true(look_back(60 * NS_PER_S).total > 0);
}

static void ticks_that_a_sampler_leaves_behind_count(void **)
{
	begin(0);
	struct watcher watcher = watch_rows(60 * NS_PER_S);
	world_set("frames=20");
	world_run(3 * NS_PER_S);
	watcher_read(&watcher);
	world_stop_sampler();
	watcher_finish(&watcher);
	assert_float_equal(watcher.total, world.gpu->timeline.job_ns[STAGE_FRAGMENT], 100);
}

static struct watcher *attentive;

static void read_if_woken(void)
{
	if (world_is_readable(gpuring_reader_get_fd(attentive->reader)))
		watcher_read(attentive);
}

static void a_slow_reader_sees_every_short_life_beside_a_fast_one(void **)
{
	begin(0);
	struct watcher lapped = watch_rows(TICK_NS);
	struct watcher slow = watch_rows(3600 * NS_PER_S);
	attentive = &slow;
	world.on_turn = read_if_woken;
	for (int i = 0; i < 100; i++)
		live_briefly(FIRST_PID + i, 1000);
	watcher_finish(&slow);
	watcher_finish(&lapped);
	assert_true(slow.intervals == 1 && slow.gone_clients == 100);
	assert_true(slow.total == 100000 && slow.cgroups_total == 100000);
	/* The rows of those that came and went unread are gone, but their cgroup has their time. */
	assert_true(lapped.lost_records > 0 && lapped.cgroups_total == 100000);
}

static void the_history_spans_what_was_asked_whoever_else_reads(void **)
{
	static const uint64_t periods_ms[] = { 100, 330, 670, 700, 990 };

	for (size_t i = 0; i < ARRAY_SIZE(periods_ms); i++) {
		begin(100 * NS_PER_S);
		struct watcher other = watcher_open(GPURING_FEED_DEVICE, FIELD);
		watcher_start(&other, periods_ms[i] * NS_PER_MS, GPURING_WAKE_NEVER);
		world_run(200 * NS_PER_S);

		struct watcher watcher = watcher_open(GPURING_FEED_DEVICE, FIELD);
		gpuring_reader_rewind(watcher.reader, 100 * NS_PER_S);
		watcher_start(&watcher, NS_PER_S, GPURING_WAKE_DEFAULT);
		watcher_finish(&watcher);
		watcher_finish(&other);
		assert_in_range(watcher.end_ns - watcher.start_ns, 100 * NS_PER_S, 102 * NS_PER_S);
		assert_in_range(watcher.intervals, 50, 103);
		assert_int_equal(world_remove(nullptr), 0);
	}
}

static void a_short_look_back_includes_what_just_happened(void **)
{
	begin(60 * NS_PER_S);
	world_run(5 * NS_PER_S + TICK_NS);
	world_set("frames=5");
	world_run(2 * TICK_NS);

	struct watcher watcher = look_back(3 * TICK_NS);
	assert_float_equal(watcher.total, world.gpu->timeline.job_ns[STAGE_FRAGMENT], 100);
	assert_true(watcher.total > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(who_joins_in_a_gap_is_not_charged_the_past),
		WORLD_TEST(nor_if_the_rows_were_unwanted_for_a_moment),
		WORLD_TEST(nor_is_who_rewinds_into_a_gap),
		WORLD_TEST(ticks_that_a_sampler_leaves_behind_count),
		WORLD_TEST(a_slow_reader_sees_every_short_life_beside_a_fast_one),
		WORLD_TEST(the_history_spans_what_was_asked_whoever_else_reads),
		WORLD_TEST(a_short_look_back_includes_what_just_happened),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
