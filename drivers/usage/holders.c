/*
 * Walking every descriptor of every process costs too much to repeat, and two facts spare us that:
 * inotify tells when a node was opened, and a process that has had no CPU time since we walked it
 * has opened nothing. So an open, or the loss of a holder, starts a search of the processes that
 * ran. A rare sweep of the same kind finds what no event announced.
 */
#include "drivers/usage/holders.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/file.h"
#include "drivers/probe.h"
#include "drivers/usage/fdinfo.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* The event comes just before the descriptor exists, so one search can be too early. */
#define SEARCHES_PER_EVENT 2
/* After a search comes a rest, so many times as long as the CPU time that it took. */
#define SEARCH_REST_FACTOR 20
#define SEARCH_REST_MAX_NS (500 * NS_PER_MS)
#define SWEEP_REST_FACTOR 4000
#define SWEEP_REST_MIN_NS (2 * NS_PER_S)
#define SWEEP_REST_MAX_NS (60 * NS_PER_S)

#define HOLDERS_MAX 4096
#define CPU_UNKNOWN UINT64_MAX
#define PATH_BYTES 64
#define FIRST_PID_NAMESPACE "pid:[4026531836]"

struct process {
	int32_t pid;
	bool denied;
	uint64_t cpu_ns; /* just before it was last walked */
};

static struct {
	struct holders holders;
	struct process *processes; /* by rising pid, as /proc lists them */
	size_t process_count;
	int inotify_fd;
	unsigned searches_owed;
	uint64_t next_search_ns;
	uint64_t next_sweep_ns;
	uint64_t up_to_date_ns;
} state = { .inotify_fd = -1 };

/* The number that a folder entry is named by, or -1. */
static int32_t entry_number(const struct dirent *entry)
{
	char *end;
	long number = strtol(entry->d_name, &end, 10);

	return *end ? -1 : (int32_t)number;
}

/* Links are read before stat() follows them, which can block on a network file system. */
static int links_to_node(int folder_fd, const char *link)
{
	char target[PATH_MAX];
	ssize_t length = readlinkat(folder_fd, link, target, sizeof(target));

	if (length < 0)
		return -errno;
	return memmem(target, (size_t)length, "/dri/", strlen("/dri/")) != nullptr;
}

/* The minor of the node that is open there, or -1. Its name would not do: containers rename it. */
static int32_t node_minor(int32_t pid, int32_t fd)
{
	char link[PATH_BYTES];
	struct stat status;

	snprintf(link, sizeof(link), "/proc/%d/fd/%d", pid, fd);
	if (links_to_node(AT_FDCWD, link) <= 0 || stat(link, &status) || !S_ISCHR(status.st_mode))
		return -1;
	return major(status.st_rdev) == GPU_NODE_MAJOR ? (int32_t)minor(status.st_rdev) : -1;
}

static void close_files(struct holder *holder)
{
	kept_close(&holder->files.comm);
	kept_close(&holder->files.cgroup);
	kept_close(&holder->files.fdinfo);
}

/* False if there is no room. */
static bool add_holder(int32_t pid, int32_t fd)
{
	struct holders *holders = &state.holders;
	struct holder holder = { .pid = pid,
				 .fd = fd,
				 .minor = node_minor(pid, fd),
				 .opened_after_ns = state.up_to_date_ns,
				 .client_id = FDINFO_ABSENT };

	if (holder.minor < 0)
		return true;
	for (size_t i = 0; i < holders->count; i++) {
		if (holders->items[i].pid == pid && holders->items[i].fd == fd) {
			close_files(&holders->items[i]);
			holders->items[i] = holder;
			return true;
		}
	}

	struct holder *items = holders->count == HOLDERS_MAX
				       ? nullptr
				       : array_grow(holders->items, holders->count, sizeof(*items));
	if (!items)
		return false;
	holders->items = items;
	items[holders->count++] = holder;
	return true;
}

/* Watching one folder twice does no harm. */
static int watch_nodes(const char *folder)
{
	return inotify_add_watch(state.inotify_fd, folder, IN_OPEN | IN_ONLYDIR | IN_DONT_FOLLOW);
}

/* False if the process may hold a node that we have not noted. */
static bool walk_process(int32_t pid)
{
	char path[PATH_BYTES];
	bool complete = true;

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);

	DIR *folder = opendir(path);
	if (!folder)
		return errno == ENOENT || errno == ESRCH;
	/* A container can have nodes of its own. */
	snprintf(path, sizeof(path), "/proc/%d/root/dev/dri", pid);
	if (state.inotify_fd >= 0)
		watch_nodes(path);
	for (const struct dirent *entry; complete && (entry = readdir(folder));) {
		int32_t fd = entry_number(entry);
		int is_node = fd < 0 ? 0 : links_to_node(dirfd(folder), entry->d_name);

		complete = is_node > 0 ? add_holder(pid, fd) : is_node != -EACCES;
	}
	closedir(folder);
	return complete;
}

static uint64_t process_cpu_ns(int32_t pid)
{
	clockid_t clock;
	struct timespec time;

	if (clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &time))
		return CPU_UNKNOWN;
	return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

static bool exists(int32_t pid)
{
	char path[PATH_BYTES];

	snprintf(path, sizeof(path), "/proc/%d", pid);
	return access(path, F_OK) == 0;
}

static int compare_pids(const void *left, const void *right)
{
	return ((const struct process *)left)->pid - ((const struct process *)right)->pid;
}

static struct process visit_process(int32_t pid)
{
	struct process process = { .pid = pid, .cpu_ns = process_cpu_ns(pid) };
	const struct process *before =
		state.processes ? bsearch(&process, state.processes, state.process_count,
					  sizeof(process), compare_pids)
				: nullptr;

	if (before && before->cpu_ns == process.cpu_ns && process.cpu_ns != CPU_UNKNOWN)
		return *before;
	/* One that has just ended is refused too. Init may be shielded, but it never draws. */
	process.denied = !walk_process(pid) && pid != 1 && exists(pid);
	return process;
}

/* A kernel can lack pid namespaces. */
static bool proc_lists_every_process(void)
{
	char target[sizeof(FIRST_PID_NAMESPACE) + 1] = "";

	return exists(1) && (readlink("/proc/self/ns/pid", target, sizeof(target) - 1) < 0 ||
			     strcmp(target, FIRST_PID_NAMESPACE) == 0);
}

/* Walks each process that is new or has run. */
static int search(void)
{
	const pid_t sampler[] = { getpid(), getppid() };
	struct process *processes = nullptr;
	size_t count = 0;
	DIR *proc = opendir("/proc");

	if (!proc)
		return -errno;
	state.holders.denied = false;
	state.holders.unlisted = !proc_lists_every_process();
	for (const struct dirent *entry; (entry = readdir(proc));) {
		int32_t pid = entry_number(entry);

		if (pid <= 0 || pid == sampler[0] || pid == sampler[1])
			continue;

		struct process process = visit_process(pid);
		struct process *grown = array_grow(processes, count, sizeof(process));
		state.holders.denied |= process.denied;
		if (grown) { /* else it is only walked again next time */
			processes = grown;
			processes[count++] = process;
		}
	}
	closedir(proc);
	free(state.processes);
	state.processes = processes;
	state.process_count = count;
	return 0;
}

/* The folder goes with the last DRM device, and takes its watch along. */
static void renew_watch(void)
{
	if (state.inotify_fd < 0)
		state.inotify_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (watch_nodes("/dev/dri") < 0)
		file_close(&state.inotify_fd);
}

/* True if a node may have been opened since the previous call. */
static bool take_events(void)
{
	char events[4096];
	bool opened = false;

	if (state.inotify_fd < 0)
		return true;
	while (read(state.inotify_fd, events, sizeof(events)) > 0)
		opened = true;
	return opened;
}

/* The kernel never reuses a client id, so the same id means the same file. */
bool holder_confirm(struct holder *holder, uint64_t client_id)
{
	if ((client_id == FDINFO_ABSENT || client_id != holder->client_id) &&
	    node_minor(holder->pid, holder->fd) != holder->minor) {
		holder->closed = true;
		/* Its client may live on in a child, or have been passed on. */
		state.searches_owed = SEARCHES_PER_EVENT;
	}
	holder->client_id = client_id;
	return !holder->closed;
}

/* Asks after each, because nobody reads the holders of a display or of a GPU with no reader. */
static void drop_closed_holders(void)
{
	struct holders *holders = &state.holders;
	size_t count = holders->count;

	holders->count = 0;
	for (size_t i = 0; i < count; i++) {
		struct holder *holder = &holders->items[i];

		if (holder->closed || node_minor(holder->pid, holder->fd) != holder->minor)
			close_files(holder);
		else
			holders->items[holders->count++] = *holder;
	}
}

static int search_and_rest(uint64_t now_ns)
{
	uint64_t start_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	renew_watch();
	drop_closed_holders();

	int error = search();
	if (error)
		return error;

	uint64_t cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns;
	state.next_search_ns = now_ns + MIN(cost_ns * SEARCH_REST_FACTOR, SEARCH_REST_MAX_NS);
	state.next_sweep_ns = now_ns + MIN(MAX(cost_ns * SWEEP_REST_FACTOR, SWEEP_REST_MIN_NS),
					   SWEEP_REST_MAX_NS);
	if (state.searches_owed)
		state.searches_owed--;
	return 0;
}

int holders_update(struct holders **holders)
{
	uint64_t now_ns = boottime_ns();

	*holders = &state.holders;
	if (take_events())
		state.searches_owed = SEARCHES_PER_EVENT;
	if (state.searches_owed && now_ns < state.next_search_ns)
		return 0;

	if (state.searches_owed || now_ns >= state.next_sweep_ns) {
		/* Nobody knows how old the finds of a sweep are. */
		if (!state.searches_owed)
			state.up_to_date_ns = 0;

		int error = search_and_rest(now_ns);
		if (error)
			return error;
	}
	state.up_to_date_ns = now_ns;
	return 0;
}
