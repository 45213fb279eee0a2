/* A reader's hold on the sampler: restarts, wake-ups, fork, and what is missing at first. */
#include "tests/faults/watcher.h"

#include <errno.h>
#include <glob.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define CLOCK_FILE "/sys/class/devfreq/fde60000.gpu/cur_freq"

static struct watcher watch(const char *field, uint64_t period_ns, uint64_t wake_ns)
{
	struct watcher watcher = watcher_open(GPURING_FEED_COUNTERS, field);

	watcher_start(&watcher, period_ns, wake_ns);
	return watcher;
}

static struct watcher begin(const char *spec, const char *field)
{
	world_create(spec, 0);
	world_start_sampler();
	return watch(field, 10 * NS_PER_MS, GPURING_WAKE_DEFAULT);
}

/* Ends once the reader has asked the new sampler, and before it has looked at the answer. */
static void restart_sampler(struct watcher *watcher)
{
	world_stop_sampler();
	watcher_read(watcher);
	world_start_sampler();
	world_run(NS_PER_S);
	watcher_read(watcher);
	world_run(NS_PER_S);
}

static void a_sampler_that_came_and_went_unseen_leaves_no_hole(void **)
{
	struct watcher watcher = begin("rk3568", "GPU_ACTIVE");

	restart_sampler(&watcher);
	world_stop_sampler();
	watcher_finish(&watcher);
	assert_int_equal(watcher.end_ns, boottime_ns());
	assert_in_range(watcher.unmeasured_ns, NS_PER_S, NS_PER_S + 20 * NS_PER_MS);
}

static void a_run_ends_now_even_if_the_new_sampler_lacks_the_gpu(void **)
{
	struct watcher watcher = begin("rk3568", "GPU_ACTIVE");

	world_stop_sampler();
	world_set("bound=off");
	watcher_read(&watcher);
	world_start_sampler();
	world_run(NS_PER_S);

	uint64_t now_ns = boottime_ns();
	watcher_finish(&watcher);
	assert_true(watcher.end_ns >= now_ns);
}

/* A stream's latest record can be older than the request. */
static void a_baseline_inside_a_reported_break_makes_no_overlap(void **)
{
	struct watcher watcher = begin("sm8550", "BUSY_NS");

	world_stop_sampler();
	watcher_read(&watcher);
	world_start_sampler();

	struct watcher other = watch("BUSY_NS", 10 * NS_PER_MS, GPURING_WAKE_NEVER);
	for (int i = 0; i < 1000; i++) {
		if (i < 40)
			gpuring_reader_sync(watcher.reader);
		watcher_read(&watcher);
		world_run(NS_PER_MS);
	}
	assert_true(watcher.total > 0);
	watcher_finish(&watcher);
	watcher_finish(&other);
}

static void a_field_that_the_next_sampler_lacks_is_unknown_and_the_rest_go_on(void **)
{
	struct watcher lost = begin("rk3568,run=off", "BUSY_NS");
	struct watcher kept = watch("JS0_JOBS", 10 * NS_PER_MS, GPURING_WAKE_DEFAULT);

	assert_int_equal(unlink(world_path(CLOCK_FILE)), 0);
	restart_sampler(&kept);
	for (int i = 0; i < 3; i++) {
		watcher_read(&kept);
		watcher_read(&lost);
		world_run(NS_PER_S / 10);
	}

	struct watcher fresh = watch("JS0_JOBS", 10 * NS_PER_MS, GPURING_WAKE_DEFAULT);
	world_set("frames=10");
	world_run(NS_PER_S);
	watcher_finish(&lost);
	watcher_finish(&kept);
	watcher_finish(&fresh);
	assert_true(isnan(lost.total));
	assert_true(kept.total > 0 && kept.total == fresh.total);
}

static void an_eager_reader_on_a_slow_board_starves_no_other(void **)
{
	struct watcher patient = begin("rk3568,dump_time=90us", "GPU_ACTIVE");
	struct watcher eager = watch("GPU_ACTIVE", 100 * NS_PER_US, 1);

	world_run(20 * NS_PER_MS);
	watcher_read(&patient);
	world_run(2 * GPURING_WAKE_DEFAULT);
	assert_true(world_is_readable(gpuring_reader_get_fd(patient.reader)));
	watcher_finish(&eager);
	watcher_finish(&patient);
}

static size_t count_descriptors(void)
{
	glob_t found;

	assert_int_equal(glob("/proc/self/fd/*", 0, nullptr, &found), 0);

	size_t count = found.gl_pathc;
	globfree(&found);
	return count;
}

static void a_fast_reader_has_a_deeper_ring_for_as_long_as_it_stays(void **)
{
	struct watcher slow = begin("rk3568,run=off", "JS0_JOBS");
	size_t descriptors = count_descriptors();
	struct watcher fast = watch("JS0_JOBS", 100 * NS_PER_US, GPURING_WAKE_DEFAULT);

	world_set("frames=10");
	for (int i = 0; i < 10; i++) {
		world_run(40 * NS_PER_MS);
		watcher_read(&fast);
	}
	watcher_finish(&fast);
	world_run(NS_PER_MS);
	assert_int_equal(count_descriptors(), descriptors);
	watcher_finish(&slow);
	assert_int_equal(fast.lost_records, 0);
	assert_true(fast.total > 0 && fast.total == slow.total);
}

static void a_reader_that_is_never_woken_may_come_late(void **)
{
	world_create("rk3568", 0);
	world_start_sampler();

	struct watcher watcher = watch("GPU_ACTIVE", NS_PER_MS, GPURING_WAKE_NEVER);
	world_run(400 * NS_PER_MS);
	watcher_finish(&watcher);
	assert_true(watcher.intervals >= 400 && watcher.lost_records == 0);
}

static void only_the_process_that_opened_a_reader_ends_its_demand(void **)
{
	struct watcher watcher = begin("rk3568", "GPU_ACTIVE");
	pid_t closer = fork();

	if (closer == 0) {
		gpuring_reader_close(watcher.reader);
		_exit(EXIT_SUCCESS);
	}
	waitpid(closer, nullptr, 0);
	world_run(NS_PER_S);
	assert_int_equal(gpuring_reader_read(watcher.reader), 0);

	pid_t holder = fork();
	if (holder == 0)
		_exit(pause());
	watcher_finish(&watcher);
	world_run(NS_PER_S);
	kill(holder, SIGKILL);
	waitpid(holder, nullptr, 0);
	assert_int_equal(world.gpu->panfrost.owner, NO_FILE);
}

/* Returns the result of a read for which no descriptor is free. */
static int read_without_descriptors(struct watcher *watcher)
{
	struct rlimit before;

	getrlimit(RLIMIT_NOFILE, &before);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, before.rlim_max });

	int result = gpuring_reader_read(watcher->reader);
	setrlimit(RLIMIT_NOFILE, &before);
	return result;
}

static void a_client_out_of_descriptors_is_told_so_and_recovers(void **)
{
	world_create("rk3568", 0);
	world_start_sampler();

	struct watcher watcher = watcher_open(GPURING_FEED_COUNTERS, "GPU_ACTIVE");
	assert_int_equal(gpuring_reader_start(watcher.reader, NS_PER_MS, GPURING_WAKE_DEFAULT), 0);
	for (int attempt = 0; attempt < 2; attempt++) { /* for the ring, then for the socket */
		world_run(NS_PER_S);
		assert_int_equal(read_without_descriptors(&watcher), -EMFILE);
		assert_non_null(strstr(gpuring_reader_get_message(watcher.reader), "ulimit"));
	}
	world_run(NS_PER_S);
	assert_int_equal(gpuring_reader_wait(watcher.reader, WATCHER_TIMEOUT_MS), 0);
	gpuring_reader_close(watcher.reader);
	gpuring_list_close(watcher.list);
}

static size_t count_fields(enum gpuring_feed feed)
{
	struct gpuring_list *list;

	world_run(NS_PER_S);
	assert_int_equal(gpuring_list_open(world.socket, WATCHER_TIMEOUT_MS, &list), 1);

	size_t count = gpuring_gpu_get_feed(gpuring_list_get_gpu(list, 0), feed)->field_count;
	gpuring_list_close(list);
	return count;
}

static void feeds_appear_once_the_node_can_be_opened(void **)
{
	world_create("rk3568,clients=off", 0);
	world.node_error = -EACCES;
	world_start_sampler();
	assert_int_equal(count_fields(GPURING_FEED_COUNTERS), 0);
	assert_int_equal(count_fields(GPURING_FEED_PROCESSES), 0);

	struct watcher clock = watcher_open(GPURING_FEED_DEVICE, "clock");
	watcher_start(&clock, NS_PER_S, GPURING_WAKE_DEFAULT);
	world.node_error = 0;
	assert_true(count_fields(GPURING_FEED_COUNTERS) > 0);
	watcher_finish(&clock);
	assert_int_equal(clock.unmeasured_ns, 0);
	assert_true(count_fields(GPURING_FEED_PROCESSES) > 0);

	uint64_t opens = world.gpu->opens;
	count_fields(GPURING_FEED_COUNTERS);
	assert_int_equal(world.gpu->opens, opens);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(a_sampler_that_came_and_went_unseen_leaves_no_hole),
		WORLD_TEST(a_run_ends_now_even_if_the_new_sampler_lacks_the_gpu),
		WORLD_TEST(a_baseline_inside_a_reported_break_makes_no_overlap),
		WORLD_TEST(a_field_that_the_next_sampler_lacks_is_unknown_and_the_rest_go_on),
		WORLD_TEST(an_eager_reader_on_a_slow_board_starves_no_other),
		WORLD_TEST(a_fast_reader_has_a_deeper_ring_for_as_long_as_it_stays),
		WORLD_TEST(a_reader_that_is_never_woken_may_come_late),
		WORLD_TEST(only_the_process_that_opened_a_reader_ends_its_demand),
		WORLD_TEST(a_client_out_of_descriptors_is_told_so_and_recovers),
		WORLD_TEST(feeds_appear_once_the_node_can_be_opened),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
