/* Which perf event gives each of a thread's counters on a CPU. */
#pragma once

#include "base/clock.h"

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Of all times here. The kernel refuses CLOCK_BOOTTIME for hardware events. */
#define CPU_COUNTERS_CLOCK CLOCK_MONOTONIC

static inline uint64_t cpu_counters_now_ns(void)
{
	return clock_ns(CPU_COUNTERS_CLOCK);
}

enum counter {
	COUNTER_CYCLES,
	COUNTER_INSTRUCTIONS,
	COUNTER_BACKEND_STALLS,
	COUNTER_CACHE_MISSES,
	COUNTER_COUNT
};

extern const char *const counter_names[COUNTER_COUNT];

struct counter_event {
	uint32_t type;
	uint64_t config;
};

/* Fills in COUNTER_COUNT events. */
typedef void counter_chooser(int cpu, struct counter_event *events);

counter_chooser cpu_counters_choose_hardware;

/* The same with another folder of PMUs than the kernel's. */
void cpu_counters_choose_in(const char *pmu_folder, int cpu, struct counter_event *events);

/* An event whose records end with the thread and the time. */
struct perf_event_attr cpu_counters_describe(struct counter_event event);

/* perf_event_open(), with a negative errno. */
int cpu_counters_open(struct perf_event_attr *attributes, pid_t tid, int cpu, int leader_fd);

/* Names the counters whose `errors` are not 0, and why they are missing. */
void cpu_counters_explain_missing(char *text, size_t text_bytes, const int *errors);
