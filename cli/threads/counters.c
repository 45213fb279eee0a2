#include "cli/threads/counters.h"

#include "base/array.h"
#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PMU_FOLDER "/sys/bus/event_source/devices"

const char *const counter_names[] = { "cycles", "instructions", "backend_stalls", "cache_misses" };

/* A list such as "0-3,6". */
static bool list_has(char *list, long cpu)
{
	for (char *at = list; *at; at++) {
		long first = strtol(at, &at, 10);
		long last = *at == '-' ? strtol(at + 1, &at, 10) : first;

		if (cpu >= first && cpu <= last)
			return true;
		if (*at != ',')
			break;
	}
	return false;
}

/* Older ARM cores have no event for "last level", only one for each level that they have. */
static void choose_outermost_cache(const char *folder, const char *pmu, struct counter_event *event)
{
	static const char *const refills[] = { "ll_cache_miss_rd", "l3d_cache_refill",
					       "l2d_cache_refill" };
	static const char prefix[] = "event=";
	char type[16];
	char text[64];

	if (file_read(type, sizeof(type), "%s/%s/type", folder, pmu) <= 0)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(refills); i++) {
		if (file_read(text, sizeof(text), "%s/%s/events/%s", folder, pmu, refills[i]) <
		    (int)sizeof(prefix))
			continue;
		event->type = (uint32_t)strtoul(type, nullptr, 10);
		event->config = strtoull(text + strlen(prefix), nullptr, 0);
		return;
	}
}

void cpu_counters_choose_in(const char *pmu_folder, int cpu, struct counter_event *events)
{
	/* Given a CPU, the kernel maps these to the PMU of that CPU's cluster. */
	static const struct counter_event generic[COUNTER_COUNT] = {
		{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
		{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
		{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND },
		/* PERF_COUNT_HW_CACHE_MISSES would be the first level's on ARM. */
		{ PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_LL | PERF_COUNT_HW_CACHE_OP_READ << 8 |
					      PERF_COUNT_HW_CACHE_RESULT_MISS << 16 },
	};
	DIR *pmus = opendir(pmu_folder);

	memcpy(events, generic, sizeof(generic));
	if (!pmus)
		return;
	for (const struct dirent *pmu; (pmu = readdir(pmus));) {
		char cpus[256];

		if (file_read(cpus, sizeof(cpus), "%s/%s/cpus", pmu_folder, pmu->d_name) > 0 &&
		    list_has(cpus, cpu))
			choose_outermost_cache(pmu_folder, pmu->d_name,
					       &events[COUNTER_CACHE_MISSES]);
	}
	closedir(pmus);
}

void cpu_counters_choose_hardware(int cpu, struct counter_event *events)
{
	cpu_counters_choose_in(PMU_FOLDER, cpu, events);
}

struct perf_event_attr cpu_counters_describe(struct counter_event event)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = event.type,
		.config = event.config,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CPU_COUNTERS_CLOCK,
	};
}

int cpu_counters_open(struct perf_event_attr *attributes, pid_t tid, int cpu, int leader_fd)
{
	long fd =
		syscall(SYS_perf_event_open, attributes, tid, cpu, leader_fd, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}

void cpu_counters_explain_missing(char *text, size_t text_bytes, const int *errors)
{
	char names[64] = "";
	size_t used = 0;
	int error = 0;

	for (size_t i = 0; i < COUNTER_COUNT; i++) {
		if (!errors[i])
			continue;
		used += (size_t)snprintf(names + used, sizeof(names) - used, "%s%s",
					 used ? ", " : "", counter_names[i]);
		error = error ? error : errors[i];
	}

	bool unknown = error == -ENOENT || error == -EOPNOTSUPP || error == -ENODEV;
	snprintf(text, text_bytes, "no %s: %s", names,
		 unknown && errors[COUNTER_CYCLES] ? "the kernel has no PMU for this CPU"
		 : unknown			   ? "the CPU does not count them"
		 : error == -EINVAL		   ? "the PMU refuses them, or has no room for them"
						   : strerror(-error));
}
