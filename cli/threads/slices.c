/* From switches and counts to slices. A slice has all its CPU's counters in full, or none. */
#include "base/array.h"
#include "base/clock.h"
#include "cli/threads/tracker.h"

#include <unistd.h>

#define FINAL_COUNTS_WAIT_NS NS_PER_S

static void report(struct tracker *tracker, const struct thread *thread, int cpu,
		   const struct slice *slice)
{
	struct event_argument arguments[1 + COUNTER_COUNT + 1] = {
		{ .name = "cpu", .type = EVENT_UINT, .as_uint = (uint64_t)cpu },
	};
	unsigned expected = tracker->cpus[cpu].counters;
	unsigned counted = slice->counted == expected ? expected : 0;
	const uint64_t *values = slice->counts.values;
	size_t count = 1;

	tracker->uncounted_slices += counted != expected;
	for (size_t i = 0; i < COUNTER_COUNT; i++)
		if (counted & 1U << i)
			arguments[count++] = (struct event_argument){ .name = counter_names[i],
								      .type = EVENT_UINT,
								      .as_uint = values[i] };
	if (counted & 1U << COUNTER_CYCLES && counted & 1U << COUNTER_INSTRUCTIONS &&
	    values[COUNTER_CYCLES])
		arguments[count++] =
			(struct event_argument){ .name = "ipc",
						 .type = EVENT_DOUBLE,
						 .as_double = (double)values[COUNTER_INSTRUCTIONS] /
							      (double)values[COUNTER_CYCLES] };
	tracker->handle(tracker->context,
			&(struct event){ .kind = EVENT_THREAD,
					 .ts_ns = slice->end_ns + tracker->to_boottime_ns,
					 .dur_ns = slice->end_ns - slice->begin_ns,
					 .pid = thread->pid,
					 .tid = thread->tid,
					 .process = thread->process,
					 .track = thread->name,
					 .name = "on CPU",
					 .arguments = arguments,
					 .argument_count = count });
}

void slices_enter(struct tracker *tracker, int cpu, struct thread *thread, uint64_t ts_ns)
{
	thread->followed_ns = 0;
	tracker->cpus[cpu].running = thread;
	tracker->cpus[cpu].slice = (struct slice){ .begin_ns = ts_ns };
}

/* A thread that was running when we began to follow it was never seen to enter. */
static bool is_running(struct tracker *tracker, int cpu, struct thread *thread)
{
	if (thread->followed_ns && !tracker->cpus[cpu].overflows)
		slices_enter(tracker, cpu, thread, thread->followed_ns);
	return tracker->cpus[cpu].running == thread;
}

/* Gives the slice what the thread's own counter has gained, if all of that was in the slice. */
static void charge(const struct cpu *cpu, struct residence *residence, struct slice *slice,
		   enum counter counter, uint64_t value)
{
	struct group *group = residence->group;
	uint64_t gain = value - residence->counts.values[counter];

	residence->counts.values[counter] = value;
	if (group)
		group->charged.values[counter] += gain;
	if (slice && residence->overflows == cpu->overflows &&
	    (!group || group->opened_ns <= slice->begin_ns)) {
		slice->counts.values[counter] = gain;
		slice->counted |= 1U << counter;
	}
}

void slices_count(struct tracker *tracker, int number, struct thread *thread, uint64_t group_id,
		  const struct counts *counts)
{
	struct cpu *cpu = &tracker->cpus[number];
	struct residence *residence = &thread->on[number];
	struct slice *slice = is_running(tracker, number, thread) ? &cpu->slice : nullptr;

	/* A thread born while we attached to its process has an inherited group beside its own. */
	if (residence->group && residence->group->id != group_id) {
		cpu->charges_unsure = true;
		return;
	}
	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
		if (cpu->counters & 1U << counter)
			charge(cpu, residence, slice, counter, counts->values[counter]);
	residence->overflows = cpu->overflows;
}

void slices_leave(struct tracker *tracker, int number, struct thread *thread, uint64_t ts_ns)
{
	struct cpu *cpu = &tracker->cpus[number];

	if (!is_running(tracker, number, thread))
		return;
	cpu->running = nullptr;
	cpu->slice.end_ns = MAX(ts_ns, cpu->slice.begin_ns);
	report(tracker, thread, number, &cpu->slice);
}

void slices_exit(struct tracker *tracker, int number, struct thread *thread, uint64_t ts_ns)
{
	struct cpu *cpu = &tracker->cpus[number];

	if (is_running(tracker, number, thread)) {
		cpu->running = nullptr;
		thread->last_slice = cpu->slice;
		thread->last_slice.end_ns = MAX(ts_ns, cpu->slice.begin_ns);
		thread->last_cpu = number;
	}
	table_move_to_exited(tracker, thread);
}

void slices_count_final(struct tracker *tracker, int cpu, int32_t tid, enum counter counter,
			uint64_t value)
{
	for (struct thread *thread = tracker->exited; thread; thread = thread->next) {
		if (thread->tid != tid || thread->owns_groups)
			continue;
		charge(&tracker->cpus[cpu], &thread->on[cpu],
		       thread->last_cpu == cpu ? &thread->last_slice : nullptr, counter, value);
		return;
	}
}

static bool is_complete(const struct tracker *tracker, const struct thread *thread)
{
	return !thread->last_slice.end_ns ||
	       thread->last_slice.counted == tracker->cpus[thread->last_cpu].counters;
}

/* Whether no other thread can have counts in this thread's group that are still uncharged. */
static bool is_alone(struct tracker *tracker, const struct thread *thread)
{
	struct cpu *cpu = &tracker->cpus[thread->last_cpu];

	if (!tracker->groups_inherit)
		return true;
	if (cpu->running || cpu->overflows || cpu->charges_unsure ||
	    perf_buffer_look(&cpu->records))
		return false;
	for (const struct thread *other = tracker->exited; other; other = other->next)
		if (other != thread && other->groups == thread->groups &&
		    other->last_cpu == thread->last_cpu && !is_complete(tracker, other))
			return false;
	return true;
}

/*
 * The kernel sends final counts only for heirs, and Linux 6.12 not even for them. They are then the
 * group's totals less all that was charged.
 */
static void charge_remainder(struct tracker *tracker, struct thread *thread)
{
	const struct cpu *cpu = &tracker->cpus[thread->last_cpu];
	struct residence *residence = &thread->on[thread->last_cpu];
	const struct group *group = residence->group;
	struct counts totals = {};

	for (size_t i = 0; group && i < COUNTER_COUNT; i++)
		if (cpu->counters & 1U << i &&
		    read(group->members[i], &totals.values[i], sizeof(uint64_t)) <= 0)
			return;
	if (!group || !is_alone(tracker, thread))
		return;
	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
		if (cpu->counters & ~thread->last_slice.counted & 1U << counter)
			charge(cpu, residence, &thread->last_slice, counter,
			       residence->counts.values[counter] + totals.values[counter] -
				       group->charged.values[counter]);
}

static void settle_exited(struct tracker *tracker, bool last)
{
	uint64_t now_ns = cpu_counters_now_ns();

	for (struct thread **place = &tracker->exited, *thread; (thread = *place);) {
		if (!is_complete(tracker, thread))
			charge_remainder(tracker, thread);
		if (!is_complete(tracker, thread) && !last && tracker->groups_inherit &&
		    now_ns - thread->last_slice.end_ns < FINAL_COUNTS_WAIT_NS) {
			place = &thread->next;
			continue;
		}
		if (thread->last_slice.end_ns)
			report(tracker, thread, thread->last_cpu, &thread->last_slice);
		if (!is_complete(tracker, thread))
			tracker->cpus[thread->last_cpu].charges_unsure = true;
		*place = thread->next;
		table_free_thread(tracker, thread);
	}
}

void slices_settle(struct tracker *tracker, uint64_t end_ns)
{
	for (size_t i = 0; end_ns && i < THREAD_BUCKETS; i++) {
		for (struct thread *thread = tracker->threads[i]; thread; thread = thread->next) {
			int cpu = thread->followed_ns ? attach_find_cpu(tracker, thread) : -1;

			/* It has held one CPU all along, without a single switch. */
			if (cpu >= 0 && !tracker->cpus[cpu].running)
				is_running(tracker, cpu, thread);
		}
	}
	for (int cpu = 0; end_ns && cpu < tracker->cpu_count; cpu++)
		if (tracker->cpus[cpu].running)
			slices_exit(tracker, cpu, tracker->cpus[cpu].running, end_ns);
	settle_exited(tracker, end_ns != 0);
}
