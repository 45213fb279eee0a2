/* The living threads by id, and the list of those that have exited. */
#include "base/file.h"
#include "cli/threads/tracker.h"

#include <stdlib.h>

static size_t bucket_of(int32_t tid)
{
	return (uint32_t)tid % THREAD_BUCKETS;
}

struct thread *table_find(const struct tracker *tracker, int32_t tid)
{
	struct thread *thread = tracker->threads[bucket_of(tid)];

	while (thread && thread->tid != tid)
		thread = thread->next;
	return thread;
}

struct thread *table_add(struct tracker *tracker, int32_t pid, int32_t tid)
{
	struct thread *thread =
		calloc(1, sizeof(*thread) + (size_t)tracker->cpu_count * sizeof(thread->on[0]));

	if (!thread)
		return nullptr;
	thread->pid = pid;
	thread->tid = tid;
	for (int cpu = 0; cpu < tracker->cpu_count; cpu++)
		thread->on[cpu].overflows = tracker->cpus[cpu].overflows;
	thread->next = tracker->threads[bucket_of(tid)];
	tracker->threads[bucket_of(tid)] = thread;
	return thread;
}

struct thread *table_add_running(struct tracker *tracker, int32_t pid, int32_t tid)
{
	struct thread *thread = table_add(tracker, pid, tid);

	if (!thread)
		return nullptr;
	file_read(thread->name, sizeof(thread->name), "/proc/%d/task/%d/comm", pid, tid);
	file_read(thread->process, sizeof(thread->process), "/proc/%d/comm", pid);
	/* Its birth was missed, so after any overflow its earlier counts are unknown. */
	for (int cpu = 0; cpu < tracker->cpu_count; cpu++)
		thread->on[cpu].overflows = 0;
	return thread;
}

void table_set_groups(const struct tracker *tracker, struct thread *thread, struct group *groups)
{
	thread->groups = groups;
	for (int cpu = 0; groups && cpu < tracker->cpu_count; cpu++)
		thread->on[cpu].group = &groups[cpu];
}

void table_move_to_exited(struct tracker *tracker, struct thread *thread)
{
	struct thread **place = &tracker->threads[bucket_of(thread->tid)];

	while (*place != thread)
		place = &(*place)->next;
	*place = thread->next;
	thread->next = tracker->exited;
	tracker->exited = thread;
}

void table_free_thread(struct tracker *tracker, struct thread *thread)
{
	/* Inherited groups go on counting the heirs. */
	if (!tracker->groups_inherit)
		attach_close_groups(tracker, thread->groups);
	for (int cpu = 0; cpu < tracker->cpu_count; cpu++)
		if (tracker->cpus[cpu].running == thread)
			tracker->cpus[cpu].running = nullptr;
	free(thread);
}

static void free_list(struct tracker *tracker, struct thread *thread)
{
	for (struct thread *next; thread; thread = next) {
		next = thread->next;
		table_free_thread(tracker, thread);
	}
}

void table_free(struct tracker *tracker)
{
	for (size_t i = 0; i < THREAD_BUCKETS; i++)
		free_list(tracker, tracker->threads[i]);
	free_list(tracker, tracker->exited);
}
