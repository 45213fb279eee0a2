/* Whether per-thread counters can work here, and what to do if not. */
#include "base/file.h"
#include "base/text.h"
#include "cli/threads/counters.h"
#include "cli/threads/threads.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HIGHEST_USABLE_PARANOIA 1

static const char *explain_refusal(struct threads_support *support)
{
	char level[16];

	file_read(level, sizeof(level), "/proc/sys/kernel/perf_event_paranoid");
	snprintf(support->detail, sizeof(support->detail),
		 "the kernel refuses perf_event_open (kernel.perf_event_paranoid is %s)",
		 level[0] ? level : "unknown");
	if (strtol(level, nullptr, 10) > HIGHEST_USABLE_PARANOIA)
		return "run 'sudo sysctl kernel.perf_event_paranoid=1', or run gpuring as root or "
		       "with CAP_PERFMON";
	return "another user's process needs root or CAP_PERFMON, "
	       "and a container must allow the call";
}

void threads_explain(struct threads_support *support, int error)
{
	const char *remedy = "";

	*support = (struct threads_support){ .error = error };
	text_copy(support->detail, sizeof(support->detail), strerror(-error));
	if (error == -EACCES || error == -EPERM)
		remedy = explain_refusal(support);
	else if (error == -ENOSYS)
		remedy = "use a kernel built with CONFIG_PERF_EVENTS";
	else if (error == -EMFILE)
		remedy = "raise the limit on open files (ulimit -Hn), "
			 "or follow one thread with --tid";
	else if (error == -ENOMEM)
		remedy = "raise kernel.perf_event_mlock_kb, or stop other profilers";
	text_copy(support->remedy, sizeof(support->remedy), remedy);
}

static int try_event(struct counter_event event, int cpu)
{
	struct perf_event_attr attributes = cpu_counters_describe(event);
	int fd = cpu_counters_open(&attributes, 0, cpu, -1);

	return fd < 0 ? fd : close(fd);
}

void threads_check(struct threads_support *support)
{
	struct counter_event switches = { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES };
	int errors[COUNTER_COUNT] = {};
	int error = try_event(switches, -1);

	if (error) {
		threads_explain(support, error);
		return;
	}
	*support = (struct threads_support){ .complete = true };
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
		struct counter_event events[COUNTER_COUNT];

		cpu_counters_choose_hardware(cpu, events);
		for (size_t i = 0; i < COUNTER_COUNT; i++) {
			errors[i] = errors[i] ? errors[i] : try_event(events[i], cpu);
			support->complete &= !errors[i];
		}
	}
	if (support->complete)
		text_copy(support->detail, sizeof(support->detail),
			  "cycles, instructions, backend_stalls and cache_misses");
	else
		cpu_counters_explain_missing(support->detail, sizeof(support->detail), errors);
	if (errors[COUNTER_CYCLES])
		text_copy(support->remedy, sizeof(support->remedy),
			  "run times are still measured; for counters, a board needs a pmu node in "
			  "its device tree, and a virtual machine a virtual PMU");
}
