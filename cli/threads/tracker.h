/*
 * The parts of the per-thread counters. On each CPU, a thread has a watch, which reports its
 * switches, names, children and exit, and a group of counters that is sampled as it leaves the CPU.
 * New threads inherit the watch. From Linux 6.12 they inherit the group too; before that, each gets
 * its own as soon as we hear of it.
 */
#pragma once

#include "cli/threads/counters.h"
#include "cli/threads/perf_buffer.h"
#include "cli/threads/threads.h"

#define THREAD_NAME_BYTES 16
#define THREAD_BUCKETS 256

struct counts {
	uint64_t values[COUNTER_COUNT];
};

/* The counters opened on one thread for one CPU, which that thread's heirs share. */
struct group {
	int leader;
	int members[COUNTER_COUNT]; /* negative if missing */
	uint64_t id;
	uint64_t opened_ns;
	struct counts charged; /* to slices so far, of all who share it */
};

/* One thread on one CPU. */
struct residence {
	struct group *group; /* NULL if unknown */
	struct counts counts;
	uint32_t overflows; /* the CPU's when `counts` was read */
};

struct slice {
	uint64_t begin_ns;
	uint64_t end_ns;
	struct counts counts;
	unsigned counted; /* a bit for each counter */
};

struct thread {
	struct thread *next;
	int32_t pid;
	int32_t tid;
	char name[THREAD_NAME_BYTES];
	char process[THREAD_NAME_BYTES];
	uint64_t followed_ns; /* since when, until its first switch is seen */
	size_t first_watch;   /* with `followed_ns`: its position in the tracker's watches */
	struct group *groups; /* one for each CPU, or NULL */
	bool owns_groups;     /* it has not inherited them */
	/* A thread leaves its last CPU unsampled, so that slice waits for the final counts. */
	struct slice last_slice;
	int last_cpu;
	struct residence on[];
};

struct cpu {
	struct counter_event events[COUNTER_COUNT];
	int errors[COUNTER_COUNT]; /* why a counter is missing, or 0 */
	unsigned counters;	   /* a bit for each that it has */
	struct perf_buffer records;
	/* An exiting heir writes these from any CPU, which only its counter's lock makes safe. */
	struct perf_buffer final_counts[COUNTER_COUNT];
	uint32_t overflows;
	bool charges_unsure; /* its groups may hold counts that no slice will claim */
	struct thread *running;
	struct slice slice;
};

struct tracker {
	struct event_source source; /* its descriptor is an epoll set */
	enum threads_scope scope;
	bool has_counters;
	bool groups_inherit;
	int timer;
	int *watches;
	size_t watch_count;
	struct group **groups; /* all that are open */
	size_t groups_count;
	struct thread *threads[THREAD_BUCKETS];
	struct thread *exited; /* those whose last slice is still to be reported */
	uint64_t to_boottime_ns;
	event_handler *handle;
	void *context;
	uint64_t lost_records;
	uint64_t uncounted_slices;
	int cpu_count;
	struct cpu cpus[];
};

/* threads_open(), for tests that have no PMU or no older kernel. */
int threads_open_with(enum threads_scope scope, pid_t id, counter_chooser *choose,
		      bool groups_inherit, struct event_source **source);

/* Opens the buffers and finds out which counters each CPU has. */
int attach_prepare(struct tracker *tracker, counter_chooser *choose);
int attach_watches(struct tracker *tracker, struct thread *thread);
int attach_groups(struct tracker *tracker, struct thread *thread, bool at_exec);
/* The CPU on which a thread with watches of its own has run, or -1. */
int attach_find_cpu(const struct tracker *tracker, const struct thread *thread);
void attach_stop(const struct tracker *tracker);
void attach_close_groups(struct tracker *tracker, struct group *groups);
void attach_close(struct tracker *tracker);

struct thread *table_find(const struct tracker *tracker, int32_t tid);
/* A thread that has just been born, or one that is older. NULL if memory runs out. */
struct thread *table_add(struct tracker *tracker, int32_t pid, int32_t tid);
struct thread *table_add_running(struct tracker *tracker, int32_t pid, int32_t tid);
void table_set_groups(const struct tracker *tracker, struct thread *thread, struct group *groups);
void table_move_to_exited(struct tracker *tracker, struct thread *thread);
void table_free_thread(struct tracker *tracker, struct thread *thread);
void table_free(struct tracker *tracker);

void slices_enter(struct tracker *tracker, int cpu, struct thread *thread, uint64_t ts_ns);
void slices_count(struct tracker *tracker, int number, struct thread *thread, uint64_t group_id,
		  const struct counts *counts);
void slices_leave(struct tracker *tracker, int number, struct thread *thread, uint64_t ts_ns);
void slices_exit(struct tracker *tracker, int number, struct thread *thread, uint64_t ts_ns);
void slices_count_final(struct tracker *tracker, int cpu, int32_t tid, enum counter counter,
			uint64_t value);
/* Reports the last slices of exited threads, and with `end_ns` not 0 those still running. */
void slices_settle(struct tracker *tracker, uint64_t end_ns);

/* Acts on all records up to now, in the order of their times. */
void records_read(struct tracker *tracker);
/* The kernel reports an overflow with the next record. For one that none followed, counts 1. */
void records_end(struct tracker *tracker);
