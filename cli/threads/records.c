/* The kernel's records, in the shapes that attach.c asks for. */
#include "base/clock.h"
#include "base/text.h"
#include "cli/threads/tracker.h"

#include <string.h>

/* Begins a sample, and ends every other record. */
struct stamp {
	int32_t pid;
	int32_t tid;
	uint64_t ts_ns;
};

struct sample {
	struct stamp stamp;
	uint64_t count;
	struct {
		uint64_t value;
		uint64_t id;
	} group[1 + COUNTER_COUNT]; /* the leader first */
};

struct task_change {
	int32_t pid;
	int32_t parent_pid;
	int32_t tid;
	int32_t parent_tid;
};

struct renaming {
	int32_t pid;
	int32_t tid;
	char name[THREAD_NAME_BYTES];
};

struct final_count {
	int32_t pid;
	int32_t tid;
	uint64_t value;
};

static struct stamp stamp_of(const struct perf_record *record)
{
	struct stamp stamp = {};

	if (record->header.type == PERF_RECORD_SAMPLE)
		memcpy(&stamp, record->words, sizeof(stamp));
	else if (record->header.size <= sizeof(*record))
		memcpy(&stamp, (const char *)record + record->header.size - sizeof(stamp),
		       sizeof(stamp));
	return stamp;
}

static void take_sample(struct tracker *tracker, int cpu, struct thread *thread,
			const struct perf_record *record)
{
	struct sample sample;
	struct counts counts = {};
	size_t member = 1;

	memcpy(&sample, record->words, sizeof(sample));
	for (size_t i = 0; i < COUNTER_COUNT; i++)
		if (tracker->cpus[cpu].counters & 1U << i)
			counts.values[i] = sample.group[member++].value;
	if (member == sample.count)
		slices_count(tracker, cpu, thread, sample.group[0].id, &counts);
}

static void take_fork(struct tracker *tracker, const struct thread *parent,
		      const struct perf_record *record)
{
	struct task_change change;

	memcpy(&change, record->words, sizeof(change));
	if (tracker->scope == THREADS_THREAD || table_find(tracker, change.tid))
		return;

	struct thread *child = table_add(tracker, change.pid, change.tid);
	if (!child)
		return;
	memcpy(child->name, parent->name, sizeof(child->name));
	memcpy(child->process, change.pid == parent->pid ? parent->process : parent->name,
	       sizeof(child->process));
	if (tracker->groups_inherit)
		table_set_groups(tracker, child, parent->groups);
	else /* If this fails, its slices count as lacking their counters. */
		attach_groups(tracker, child, false);
}

static void take_renaming(struct tracker *tracker, int cpu, const struct perf_record *record)
{
	struct renaming renaming;

	memcpy(&renaming, record->words, sizeof(renaming));

	struct thread *thread = table_find(tracker, renaming.tid);
	if (!thread)
		return;
	text_copy(thread->name, sizeof(thread->name), renaming.name);
	if (thread->tid == thread->pid)
		memcpy(thread->process, thread->name, sizeof(thread->process));
	/* A command is followed from its exec, which is in the middle of a slice. */
	if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC && !thread->followed_ns &&
	    !tracker->cpus[cpu].running)
		slices_enter(tracker, cpu, thread, stamp_of(record).ts_ns);
}

static void take_overflow(struct tracker *tracker, struct cpu *cpu, uint64_t lost_records)
{
	tracker->lost_records += lost_records;
	cpu->overflows++;
	cpu->running = nullptr;
}

static void take_record(struct tracker *tracker, int cpu, const struct perf_record *record)
{
	struct stamp stamp = stamp_of(record);

	if (record->header.type == PERF_RECORD_LOST) {
		take_overflow(tracker, &tracker->cpus[cpu], record->words[1]);
		return;
	}

	struct thread *thread = table_find(tracker, stamp.tid);
	bool entering = record->header.type == PERF_RECORD_SWITCH &&
			!(record->header.misc & PERF_RECORD_MISC_SWITCH_OUT);
	if (!thread && entering)
		thread = table_add_running(tracker, stamp.pid, stamp.tid);
	if (!thread)
		return;
	if (entering)
		slices_enter(tracker, cpu, thread, stamp.ts_ns);
	else if (record->header.type == PERF_RECORD_SWITCH)
		slices_leave(tracker, cpu, thread, stamp.ts_ns);
	else if (record->header.type == PERF_RECORD_SAMPLE)
		take_sample(tracker, cpu, thread, record);
	else if (record->header.type == PERF_RECORD_EXIT)
		slices_exit(tracker, cpu, thread, stamp.ts_ns);
	else if (record->header.type == PERF_RECORD_FORK)
		take_fork(tracker, thread, record);
	else if (record->header.type == PERF_RECORD_COMM)
		take_renaming(tracker, cpu, record);
}

/* Takes the records of the CPU with the oldest one, until another CPU has an older. */
static bool take_oldest_run(struct tracker *tracker, uint64_t until_ns)
{
	struct perf_record record = {};
	uint64_t oldest_ns = until_ns;
	int oldest = -1;

	for (int cpu = 0; cpu < tracker->cpu_count; cpu++) {
		if (!perf_buffer_peek(&tracker->cpus[cpu].records, &record))
			continue;

		uint64_t ts_ns = stamp_of(&record).ts_ns;
		if (ts_ns <= oldest_ns) {
			until_ns = oldest_ns;
			oldest_ns = ts_ns;
			oldest = cpu;
		} else if (ts_ns < until_ns) {
			until_ns = ts_ns;
		}
	}
	while (oldest >= 0 && perf_buffer_peek(&tracker->cpus[oldest].records, &record) &&
	       stamp_of(&record).ts_ns <= until_ns) {
		perf_buffer_consume(&tracker->cpus[oldest].records, &record);
		take_record(tracker, oldest, &record);
	}
	return oldest >= 0;
}

static void take_final_counts(struct tracker *tracker, int cpu, enum counter counter)
{
	struct perf_buffer *buffer = &tracker->cpus[cpu].final_counts[counter];

	for (struct perf_record record = {}; perf_buffer_peek(buffer, &record);) {
		struct final_count count;

		perf_buffer_consume(buffer, &record);
		memcpy(&count, record.words, sizeof(count));
		if (record.header.type == PERF_RECORD_READ)
			slices_count_final(tracker, cpu, count.tid, counter, count.value);
		else if (record.header.type == PERF_RECORD_LOST)
			tracker->cpus[cpu].charges_unsure = true;
	}
}

void records_read(struct tracker *tracker)
{
	/* In this order, a thread's exit is read before its final counts, and after all else. */
	for (int cpu = 0; cpu < tracker->cpu_count; cpu++)
		for (size_t i = 0; i < COUNTER_COUNT; i++)
			perf_buffer_look(&tracker->cpus[cpu].final_counts[i]);

	uint64_t now_ns = cpu_counters_now_ns();
	for (int cpu = 0; cpu < tracker->cpu_count; cpu++)
		perf_buffer_look(&tracker->cpus[cpu].records);
	while (take_oldest_run(tracker, now_ns))
		continue;
	for (int cpu = 0; cpu < tracker->cpu_count; cpu++)
		for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
			take_final_counts(tracker, cpu, counter);
}

void records_end(struct tracker *tracker)
{
	for (int cpu = 0; cpu < tracker->cpu_count; cpu++)
		if (tracker->cpus[cpu].records.was_full)
			take_overflow(tracker, &tracker->cpus[cpu], 1);
}
