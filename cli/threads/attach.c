/* Opens the perf events. */
#include "base/array.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/socket.h"
#include "cli/threads/tracker.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

/*
 * For each CPU. The larger holds 13,000 switches, which pile up while we wait for a CPU ourselves.
 * The smaller always fits kernel.perf_event_mlock_kb, whose default is 516 for each CPU.
 */
#define MOST_RECORDS_BYTES ((size_t)2048 * 1024)
#define LEAST_RECORDS_BYTES ((size_t)256 * 1024)
#define FINAL_COUNTS_BYTES (16 * 1024)

static struct perf_event_attr describe_leader(bool inherit)
{
	struct perf_event_attr attributes = cpu_counters_describe(
		(struct counter_event){ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES });

	attributes.sample_period = 1;
	attributes.sample_type |= PERF_SAMPLE_READ;
	attributes.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	attributes.inherit = inherit;
	attributes.disabled = 1;
	attributes.pinned = 1; /* never multiplexed, so a count is whole or absent */
	return attributes;
}

static void close_group(struct group *group)
{
	for (size_t i = 0; i < COUNTER_COUNT; i++)
		file_close(&group->members[i]);
	file_close(&group->leader);
}

/* Leaves in `members` a descriptor or an error for each counter that the CPU may have. */
static int open_group(const struct tracker *tracker, struct group *group, int cpu, pid_t tid,
		      bool at_exec)
{
	bool inherit = tracker->groups_inherit;
	struct perf_event_attr leader = describe_leader(inherit);

	leader.enable_on_exec = at_exec;
	group->leader = cpu_counters_open(&leader, tid, cpu, -1);
	for (size_t i = 0; i < COUNTER_COUNT; i++) {
		struct perf_event_attr member = cpu_counters_describe(tracker->cpus[cpu].events[i]);
		int error = group->leader < 0 ? group->leader : tracker->cpus[cpu].errors[i];

		member.inherit = member.inherit_stat = inherit;
		group->members[i] =
			error ? error : cpu_counters_open(&member, tid, cpu, group->leader);
	}
	return MIN(group->leader, 0);
}

static int start_group(const struct tracker *tracker, struct group *group, const struct cpu *cpu,
		       bool at_exec)
{
	int error = perf_buffer_attach(&cpu->records, group->leader);

	for (size_t i = 0; i < COUNTER_COUNT && !error; i++) {
		if (cpu->errors[i])
			continue;
		if (group->members[i] < 0)
			return group->members[i];
		if (tracker->groups_inherit)
			error = perf_buffer_attach(&cpu->final_counts[i], group->members[i]);
	}
	if (!error && (ioctl(group->leader, PERF_EVENT_IOC_ID, &group->id) ||
		       (!at_exec && ioctl(group->leader, PERF_EVENT_IOC_ENABLE, 0))))
		error = -errno;
	group->opened_ns = at_exec ? 0 : cpu_counters_now_ns();
	return error;
}

void attach_close_groups(struct tracker *tracker, struct group *groups)
{
	for (size_t i = 0; i < tracker->groups_count; i++)
		if (tracker->groups[i] == groups)
			tracker->groups[i] = tracker->groups[--tracker->groups_count];
	for (int cpu = 0; groups && cpu < tracker->cpu_count; cpu++)
		close_group(&groups[cpu]);
	free(groups);
}

static struct group *add_groups(struct tracker *tracker)
{
	struct group **all =
		array_grow(tracker->groups, tracker->groups_count, sizeof(struct group *));

	if (!all)
		return nullptr;
	tracker->groups = all;

	struct group *groups = calloc((size_t)tracker->cpu_count, sizeof(*groups));
	if (groups)
		all[tracker->groups_count++] = groups;
	return groups;
}

int attach_groups(struct tracker *tracker, struct thread *thread, bool at_exec)
{
	int error = 0;

	if (!tracker->has_counters)
		return 0;

	struct group *groups = add_groups(tracker);
	if (!groups)
		return -ENOMEM;
	for (int cpu = 0; cpu < tracker->cpu_count; cpu++) {
		int failure = open_group(tracker, &groups[cpu], cpu, thread->tid, at_exec);

		if (!failure)
			failure = start_group(tracker, &groups[cpu], &tracker->cpus[cpu], at_exec);
		error = error ? error : failure;
	}
	if (error) {
		attach_close_groups(tracker, groups);
		return error;
	}
	table_set_groups(tracker, thread, groups);
	thread->owns_groups = true;
	return 0;
}

int attach_watches(struct tracker *tracker, struct thread *thread)
{
	struct perf_event_attr attributes = cpu_counters_describe(
		(struct counter_event){ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY });

	attributes.context_switch = attributes.comm = attributes.task = 1;
	attributes.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
	attributes.inherit = tracker->scope != THREADS_THREAD;
	attributes.disabled = attributes.enable_on_exec = tracker->scope == THREADS_COMMAND;
	thread->first_watch = tracker->watch_count;
	for (int cpu = 0; cpu < tracker->cpu_count; cpu++) {
		int *watches = array_grow(tracker->watches, tracker->watch_count, sizeof(*watches));
		if (!watches)
			return -ENOMEM;
		tracker->watches = watches;

		int fd = cpu_counters_open(&attributes, thread->tid, cpu, -1);
		if (fd < 0)
			return fd;
		watches[tracker->watch_count++] = fd;

		int error = perf_buffer_attach(&tracker->cpus[cpu].records, fd);
		if (error)
			return error;
	}
	return 0;
}

static int open_buffer(const struct tracker *tracker, struct perf_buffer *buffer, int cpu,
		       size_t data_bytes)
{
	int error = perf_buffer_open(buffer, cpu, data_bytes);

	return error ? error : socket_watch(tracker->source.fd, buffer->fd, nullptr);
}

static int prepare_cpu(struct tracker *tracker, int number, size_t records_bytes)
{
	struct cpu *cpu = &tracker->cpus[number];
	struct group trial;
	int error = open_group(tracker, &trial, number, 0, false);

	if (error == -EINVAL && tracker->groups_inherit && !number) {
		tracker->groups_inherit = false;
		error = open_group(tracker, &trial, number, 0, false);
	}
	for (size_t i = 0; i < COUNTER_COUNT; i++)
		cpu->errors[i] = MIN(trial.members[i], 0);
	close_group(&trial);
	if (!error)
		error = open_buffer(tracker, &cpu->records, number, records_bytes);
	for (size_t i = 0; i < COUNTER_COUNT && !error; i++) {
		if (cpu->errors[i])
			continue;
		cpu->counters |= 1U << i;
		tracker->has_counters = true;
		if (tracker->groups_inherit)
			error = open_buffer(tracker, &cpu->final_counts[i], number,
					    FINAL_COUNTS_BYTES);
	}
	return error;
}

static void close_buffers(struct tracker *tracker)
{
	for (int cpu = 0; cpu < tracker->cpu_count; cpu++) {
		perf_buffer_close(&tracker->cpus[cpu].records);
		for (size_t i = 0; i < COUNTER_COUNT; i++)
			perf_buffer_close(&tracker->cpus[cpu].final_counts[i]);
	}
}

int attach_prepare(struct tracker *tracker, counter_chooser *choose)
{
	for (int cpu = 0; cpu < tracker->cpu_count; cpu++)
		choose(cpu, tracker->cpus[cpu].events);
	for (size_t records_bytes = MOST_RECORDS_BYTES;; records_bytes /= 2) {
		int error = 0;

		for (int cpu = 0; cpu < tracker->cpu_count && !error; cpu++)
			error = prepare_cpu(tracker, cpu, records_bytes);
		if (error != -ENOMEM || records_bytes == LEAST_RECORDS_BYTES)
			return error;
		close_buffers(tracker);
	}
}

int attach_find_cpu(const struct tracker *tracker, const struct thread *thread)
{
	for (int cpu = 0; cpu < tracker->cpu_count; cpu++) {
		struct {
			uint64_t value;
			uint64_t running_ns;
		} watch;

		if (thread->first_watch + (size_t)cpu < tracker->watch_count &&
		    read(tracker->watches[thread->first_watch + (size_t)cpu], &watch,
			 sizeof(watch)) > 0 &&
		    watch.running_ns)
			return cpu;
	}
	return -1;
}

void attach_stop(const struct tracker *tracker)
{
	for (size_t i = 0; i < tracker->watch_count; i++)
		ioctl(tracker->watches[i], PERF_EVENT_IOC_DISABLE, 0);
	for (size_t i = 0; i < tracker->groups_count; i++)
		for (int cpu = 0; cpu < tracker->cpu_count; cpu++)
			ioctl(tracker->groups[i][cpu].leader, PERF_EVENT_IOC_DISABLE, 0);
}

void attach_close(struct tracker *tracker)
{
	while (tracker->groups_count)
		attach_close_groups(tracker, tracker->groups[0]);
	while (tracker->watch_count)
		close(tracker->watches[--tracker->watch_count]);
	close_buffers(tracker);
	free(tracker->groups);
	free(tracker->watches);
}
