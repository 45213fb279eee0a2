#include "base/array.h"
#include "base/file.h"
#include "base/log.h"
#include "base/socket.h"
#include "cli/threads/tracker.h"
#include "exporter/collector/loss.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define TICK_NS (50 * NS_PER_MS)
#define OFFSET_READINGS 3
#define SHORTEST_SUSPEND_NS (20 * NS_PER_US)
#define QUICK_TICK_NS (10 * NS_PER_MS) /* while new threads wait for us to count them */

/* The offset grows only across a suspend, so jitter and a preempted reading must not move it. */
static void follow_suspends(struct tracker *tracker)
{
	int64_t offset_ns = 0;

	for (int i = 0; i < OFFSET_READINGS; i++) {
		uint64_t earlier_ns = boottime_ns();
		int64_t reading_ns = (int64_t)(earlier_ns - cpu_counters_now_ns());

		offset_ns = MAX(offset_ns, reading_ns);
	}
	if ((uint64_t)offset_ns > tracker->to_boottime_ns + SHORTEST_SUSPEND_NS)
		tracker->to_boottime_ns = (uint64_t)offset_ns;
}

static void drain(struct event_source *source, event_handler *handle, void *context, bool last)
{
	struct tracker *tracker = CONTAINER_OF(source, struct tracker, source);
	struct epoll_event ready[64];
	uint64_t ticks;

	/* Polling is what clears a buffer's readiness. */
	epoll_wait(source->fd, ready, ARRAY_SIZE(ready), 0);
	if (read(tracker->timer, &ticks, sizeof(ticks)) < 0)
		ticks = 0;
	tracker->handle = handle;
	tracker->context = context;
	follow_suspends(tracker);
	if (last)
		attach_stop(tracker);

	uint64_t end_ns = last ? cpu_counters_now_ns() : 0;
	records_read(tracker);
	if (last)
		records_end(tracker);
	slices_settle(tracker, end_ns);
	event_report_loss(handle, context, 0, "", "perf-overflow", tracker->lost_records);
	event_report_loss(handle, context, 0, "", "thread-counters", tracker->uncounted_slices);
	tracker->lost_records = tracker->uncounted_slices = 0;
}

static void close_tracker(struct event_source *source)
{
	struct tracker *tracker = CONTAINER_OF(source, struct tracker, source);

	table_free(tracker);
	attach_close(tracker);
	file_close(&tracker->timer);
	file_close(&source->fd);
	free(tracker);
}

static int follow_thread(struct tracker *tracker, pid_t pid, pid_t tid)
{
	struct thread *thread = table_add_running(tracker, pid, tid);

	if (!thread)
		return -ENOMEM;

	int error = attach_groups(tracker, thread, tracker->scope == THREADS_COMMAND);
	/* A command's first slice begins at its exec. */
	thread->followed_ns = tracker->scope == THREADS_COMMAND ? 0 : cpu_counters_now_ns();
	return error ? error : attach_watches(tracker, thread);
}

/* Returns how many threads were new. */
static int follow_listed_threads(struct tracker *tracker, pid_t pid)
{
	int fd = file_open("/proc/%d/task", pid);
	DIR *tasks = fd < 0 ? nullptr : fdopendir(fd);
	int count = 0;

	if (!tasks)
		return fd == -ENOENT ? -ESRCH : -errno;
	for (const struct dirent *task; count >= 0 && (task = readdir(tasks));) {
		pid_t tid = (pid_t)strtol(task->d_name, nullptr, 10);

		if (tid <= 0 || table_find(tracker, tid))
			continue;

		int error = follow_thread(tracker, pid, tid);
		if (error != -ESRCH)
			count = error ? error : count + 1;
	}
	closedir(tasks);
	return count;
}

static int find_process(pid_t tid)
{
	static const char key[] = "\nTgid:";
	char status[512];

	file_read(status, sizeof(status), "/proc/%d/status", tid);

	const char *line = strstr(status, key);
	return line ? (int)strtol(line + strlen(key), nullptr, 10) : -ESRCH;
}

static int follow(struct tracker *tracker, pid_t id)
{
	int pid = find_process(id);

	if (pid < 0)
		return pid;
	if (tracker->scope != THREADS_PROCESS)
		return follow_thread(tracker, pid, id);

	int count = follow_listed_threads(tracker, pid);
	if (count <= 0)
		return count ? count : -ESRCH;
	/* Again, for those born meanwhile of a thread that had no watch yet. */
	count = follow_listed_threads(tracker, pid);
	return count == -ESRCH ? 0 : MIN(count, 0);
}

/* Each thread takes up to six descriptors for each CPU. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

static int start(struct tracker *tracker, pid_t id, counter_chooser *choose)
{
	tracker->source.fd = epoll_create1(EPOLL_CLOEXEC);
	tracker->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	if (tracker->source.fd < 0 || tracker->timer < 0)
		return -errno;
	allow_many_files();

	int error = attach_prepare(tracker, choose);
	if (error)
		return error;

	bool quick = tracker->has_counters && !tracker->groups_inherit &&
		     tracker->scope != THREADS_THREAD;
	struct timespec period = timespec_from_ns(quick ? QUICK_TICK_NS : TICK_NS);
	timerfd_settime(tracker->timer, 0, &(struct itimerspec){ period, period }, nullptr);
	error = socket_watch(tracker->source.fd, tracker->timer, nullptr);
	return error ? error : follow(tracker, id);
}

/* One line for each run of CPUs that lack the same counters. */
static void log_missing_counters(const struct tracker *tracker)
{
	for (int first = 0, last = 0; first < tracker->cpu_count; first = ++last) {
		const struct cpu *cpu = &tracker->cpus[first];
		char text[256];

		while (last + 1 < tracker->cpu_count &&
		       tracker->cpus[last + 1].counters == cpu->counters)
			last++;
		cpu_counters_explain_missing(text, sizeof(text), cpu->errors);
		if (cpu->counters != (1U << COUNTER_COUNT) - 1)
			log_info("threads on CPUs %d-%d have %s", first, last, text);
	}
}

int threads_open_with(enum threads_scope scope, pid_t id, counter_chooser *choose,
		      bool groups_inherit, struct event_source **source)
{
	int cpu_count = (int)sysconf(_SC_NPROCESSORS_CONF);
	struct tracker *tracker =
		calloc(1, sizeof(*tracker) + (size_t)cpu_count * sizeof(struct cpu));
	int error = -ENOMEM;

	if (tracker) {
		tracker->source = (struct event_source){ .drain = drain, .close = close_tracker };
		tracker->scope = scope;
		tracker->groups_inherit = groups_inherit && scope != THREADS_THREAD;
		tracker->cpu_count = cpu_count;
		error = start(tracker, id, choose);
	}
	if (error) {
		struct threads_support support;

		threads_explain(&support, error);
		log_error("cannot follow the threads of %d: %s%s%s", id, support.detail,
			  support.remedy[0] ? "; " : "", support.remedy);
		if (tracker)
			close_tracker(&tracker->source);
		return error;
	}
	log_missing_counters(tracker);
	*source = &tracker->source;
	return 0;
}

int threads_open(enum threads_scope scope, pid_t id, struct event_source **source)
{
	return threads_open_with(scope, id, cpu_counters_choose_hardware, true, source);
}
