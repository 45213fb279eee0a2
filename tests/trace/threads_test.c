/*
 * Software events stand in for a PMU: the task clock for cycles, and page faults, of which a test
 * can cause an exact number, for instructions.
 */
#include "base/array.h"
#include "base/folder.h"
#include "cli/threads/tracker.h"
#include "tests/trace/capture.h"
#include "tests/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define FAULTS 1000
#define OTHER_FAULTS 100 /* at most: a stack, and the first calls */
#define NAPS 20
#define BRIEF_ROUND_TRIPS 5000
#define LONG_ROUND_TRIPS 30000
#define NOBODY 65534

struct totals {
	uint64_t slices;
	uint64_t run_ns;
	uint64_t clock_ns;
	uint64_t faults;
};

static int release[2];

static void choose_software(int, struct counter_event *events)
{
	events[COUNTER_CYCLES] =
		(struct counter_event){ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK };
	events[COUNTER_INSTRUCTIONS] =
		(struct counter_event){ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS };
	events[COUNTER_BACKEND_STALLS] = (struct counter_event){ PERF_TYPE_SOFTWARE, UINT16_MAX };
	events[COUNTER_CACHE_MISSES] =
		(struct counter_event){ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ };
}

[[gnu::no_sanitize("address")]]
static void fault(size_t count)
{
	size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
	volatile char *page = mmap(nullptr, page_bytes, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	while (count--) {
		*page = 1;
		madvise((void *)page, page_bytes, MADV_DONTNEED);
	}
}

static void wait_for_release(void)
{
	if (read(release[0], &(char){}, 1) != 1)
		_exit(1);
}

static void give_release(void)
{
	assert_int_equal(write(release[1], "", 1), 1);
}

/* Half of the faults come after its last switch. */
static void *work(void *name)
{
	prctl(PR_SET_NAME, name);
	if (!strcmp(name, "patient"))
		wait_for_release();
	for (int i = 0; i < NAPS; i++) {
		fault(FAULTS / 2 / NAPS);
		usleep(500);
	}
	fault(FAULTS / 2);
	return nullptr;
}

static void work_in_threads(const char *first_name)
{
	pthread_t threads[2];

	pthread_create(&threads[0], nullptr, work, (void *)first_name);
	pthread_create(&threads[1], nullptr, work, "second");
	pthread_join(threads[0], nullptr);
	pthread_join(threads[1], nullptr);
	work("main");
}

static void run_command(void)
{
	fault(5 * FAULTS);
	execl("/proc/self/exe", "threads_test", "command", nullptr);
}

static void run_process(void)
{
	work_in_threads("patient");
}

static void run_eager_process(void)
{
	work_in_threads("first");
}

static pid_t start(enum threads_scope scope, bool inherit, void (*run)(void))
{
	struct threads_support support;
	int status;

	threads_check(&support);
	if (support.error) {
		print_message("%s\n", support.detail);
		skip();
	}
	assert_int_equal(pipe(release), 0);

	pid_t child = fork();
	if (!child) {
		raise(SIGSTOP);
		run();
		_exit(0);
	}
	waitpid(child, &status, WUNTRACED);
	capture_reset();
	assert_int_equal(threads_open_with(scope, child, choose_software, inherit, &capture.source),
			 0);
	kill(child, SIGCONT);
	return child;
}

static void finish(pid_t child)
{
	while (waitpid(child, nullptr, WNOHANG) == 0)
		capture_step();
	capture_drain(true);
	capture_close();
}

/* Of the thread whose last name this is. */
static struct totals add_up(const char *name)
{
	struct totals totals = {};
	uint64_t previous_ns = 0;
	int32_t tid = 0;

	for (size_t i = 0; i < capture.count; i++)
		tid = strcmp(capture.events[i].track, name) ? tid : capture.events[i].event.tid;
	for (size_t i = 0; i < capture.count; i++) {
		const struct captured *slice = &capture.events[i];

		if (slice->event.tid != tid)
			continue;
		assert_true(slice->event.ts_ns - slice->event.dur_ns >= previous_ns);
		assert_int_equal(captured_number(slice, "backend_stalls"), UINT64_MAX);
		previous_ns = slice->event.ts_ns;
		totals.slices++;
		if (captured_number(slice, "cycles") == UINT64_MAX)
			continue;
		assert_non_null(strstr(slice->arguments, "ipc="));
		totals.run_ns += slice->event.dur_ns;
		totals.clock_ns += captured_number(slice, "cycles");
		totals.faults += captured_number(slice, "instructions");
	}
	return totals;
}

static void expect_worker(const char *name, uint64_t most_faults)
{
	struct totals totals = add_up(name);

	assert_true(totals.slices > NAPS);
	assert_in_range(totals.faults, FAULTS, most_faults);
	assert_in_range(totals.run_ns, totals.clock_ns / 2, totals.clock_ns * 2);
}

static void skip_unless_groups_inherit(pid_t child)
{
	if (((struct tracker *)capture.source)->groups_inherit)
		return;
	finish(child);
	print_message("needs Linux 6.12\n");
	skip();
}

static void later_threads_are_counted_from_birth_to_exit(void **)
{
	pid_t child = start(THREADS_PROCESS, true, run_eager_process);

	skip_unless_groups_inherit(child);
	finish(child);
	expect_worker("first", FAULTS + OTHER_FAULTS);
	expect_worker("second", FAULTS + OTHER_FAULTS);
	expect_worker("main", FAULTS + 2 * OTHER_FAULTS);
	assert_int_equal(capture_lost(nullptr), 0);
}

static void a_command_is_counted_from_its_exec(void **)
{
	pid_t child = start(THREADS_COMMAND, true, run_command);

	finish(child);
	expect_worker("main", 5 * FAULTS);
	assert_true(add_up("second").slices > NAPS);
	assert_string_equal(capture.events[0].name, "on CPU");
	assert_int_equal(capture.events[0].event.pid, child);
}

static void on_older_kernels_a_thread_is_counted_once_it_is_noticed(void **)
{
	pid_t child = start(THREADS_PROCESS, false, run_process);

	while (!add_up("patient").slices)
		capture_step();
	give_release();
	finish(child);
	expect_worker("patient", FAULTS + OTHER_FAULTS);
	expect_worker("main", FAULTS + 2 * OTHER_FAULTS);
	assert_true(capture_lost("thread-counters") > 0);
}

static void one_thread_is_followed_alone(void **)
{
	pid_t child = start(THREADS_THREAD, true, run_eager_process);

	finish(child);
	expect_worker("main", FAULTS + 2 * OTHER_FAULTS);
	assert_int_equal(add_up("main").slices, capture.count);
}

static void the_slice_in_progress_is_reported_at_the_end(void **)
{
	struct threads_support support;

	threads_check(&support);
	if (support.error)
		skip();
	capture_reset();
	prctl(PR_SET_NAME, "self");
	assert_int_equal(
		threads_open_with(THREADS_THREAD, gettid(), choose_software, true, &capture.source),
		0);
	fault(FAULTS);
	capture_drain(true);
	capture_close();
	assert_in_range(add_up("self").faults, FAULTS, FAULTS + OTHER_FAULTS);
}

/* Two processes on one CPU, so that each round trip takes a switch or two. */
static void bounce(size_t round_trips)
{
	int there[2];
	int back[2];
	cpu_set_t one_cpu;

	CPU_ZERO(&one_cpu);
	CPU_SET(sched_getcpu(), &one_cpu);
	if (sched_setaffinity(0, sizeof(one_cpu), &one_cpu) || pipe(there) || pipe(back))
		_exit(1);

	bool echoes = fork() == 0;
	for (char ball = 0; round_trips--;)
		if (write(echoes ? back[1] : there[1], &ball, 1) != 1 ||
		    read(echoes ? there[0] : back[0], &ball, 1) != 1)
			_exit(1);
	wait(nullptr);
}

static void bounce_briefly(void)
{
	bounce(BRIEF_ROUND_TRIPS);
}

static void bounce_at_length(void)
{
	bounce(LONG_ROUND_TRIPS);
}

static void drain_only_after(pid_t child)
{
	waitpid(child, nullptr, 0);
	capture_drain(true);
	capture_close();
}

static void a_burst_of_switches_waits_to_be_read(void **)
{
	if (getuid() != 0)
		skip(); /* the limit on locked memory decides */
	drain_only_after(start(THREADS_PROCESS, true, bounce_briefly));
	assert_int_equal(capture_lost("perf-overflow"), 0);
	assert_true(capture.count >= BRIEF_ROUND_TRIPS);
}

static void an_overflow_at_the_very_end_is_counted(void **)
{
	drain_only_after(start(THREADS_PROCESS, true, bounce_at_length));
	assert_true(capture_lost("perf-overflow") > 0);
}

static void a_refusal_gives_the_fix(void **)
{
	int status;

	pid_t child = fork();
	if (!child) {
		struct threads_support support;

		if (getuid() == 0 && setuid(NOBODY) != 0)
			_exit(1);
		threads_check(&support);
		_exit(!support.error ? 2 : !strstr(support.remedy, "CAP_PERFMON"));
	}
	waitpid(child, &status, 0);
	if (WEXITSTATUS(status) == 2)
		skip(); /* this kernel allows everybody */
	assert_int_equal(status, 0);
	assert_int_equal(threads_open(THREADS_PROCESS, INT32_MAX, &capture.source), -ESRCH);
}

static void put(int folder, const char *path, const char *text)
{
	int fd = openat(folder, path, O_CREAT | O_WRONLY, 0600);

	assert_true(dprintf(fd, "%s\n", text) > 0);
	close(fd);
}

static void each_cluster_uses_the_outermost_cache_of_its_own_pmu(void **)
{
	static const char *const folders[] = { "little", "little/events", "big", "big/events" };
	struct counter_event events[COUNTER_COUNT];
	char root[] = "/tmp/gpuring-pmus-XXXXXX";

	assert_non_null(mkdtemp(root));

	int folder = open(root, O_RDONLY);

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		mkdirat(folder, folders[i], 0700);
	put(folder, "little/cpus", "0-3");
	put(folder, "little/type", "8");
	put(folder, "little/events/l2d_cache_refill", "event=0x0017");
	put(folder, "big/cpus", "4,6-7");
	put(folder, "big/type", "9");
	put(folder, "big/events/l2d_cache_refill", "event=0x0017");
	put(folder, "big/events/ll_cache_miss_rd", "event=0x0037");

	cpu_counters_choose_in(root, 3, events);
	assert_true(events[COUNTER_CACHE_MISSES].type == 8 &&
		    events[COUNTER_CACHE_MISSES].config == 0x17);
	cpu_counters_choose_in(root, 6, events);
	assert_true(events[COUNTER_CACHE_MISSES].type == 9 &&
		    events[COUNTER_CACHE_MISSES].config == 0x37);
	cpu_counters_choose_in(root, 5, events);
	assert_int_equal(events[COUNTER_CACHE_MISSES].type, PERF_TYPE_HW_CACHE);
	close(folder);
	folder_remove(root);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(later_threads_are_counted_from_birth_to_exit),
		cmocka_unit_test(a_command_is_counted_from_its_exec),
		cmocka_unit_test(on_older_kernels_a_thread_is_counted_once_it_is_noticed),
		cmocka_unit_test(one_thread_is_followed_alone),
		cmocka_unit_test(the_slice_in_progress_is_reported_at_the_end),
		cmocka_unit_test(a_burst_of_switches_waits_to_be_read),
		cmocka_unit_test(an_overflow_at_the_very_end_is_counted),
		cmocka_unit_test(a_refusal_gives_the_fix),
		cmocka_unit_test(each_cluster_uses_the_outermost_cache_of_its_own_pmu),
	};

	if (argc > 1 && !strcmp(argv[1], "command")) {
		run_eager_process();
		_exit(0);
	}
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
