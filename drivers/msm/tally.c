#include "drivers/msm/tally.h"

#include "base/array.h"
#include "drivers/total.h"

#include <errno.h>

#define NO_COLUMN UINT32_MAX

void tally_free_all_slots(struct tally *tally)
{
	const struct adreno_group *group;

	for (size_t i = 0; (group = adreno_get_group(tally->generation, i)); i++)
		tally->free_slots[i] = group->slot_count - group->reserved_slots;
}

static void plan_group(struct tally *tally, uint32_t group)
{
	tally->planned_in_group[group] = 0;
	for (uint32_t column = TALLY_CLOCK; column < tally->column_count; column++) {
		struct tally_counter *counter = &tally->counters[column];

		if (counter->group != group)
			continue;
		counter->counted =
			counter->users && tally->planned_in_group[group] < tally->free_slots[group];
		if (!counter->counted)
			continue;
		if (column == TALLY_CLOCK)
			tally->clock_position = tally->planned_count;
		if (column == TALLY_BUSY)
			tally->busy_position = tally->planned_count;
		tally->columns[tally->planned_count++] = (uint8_t)column;
		tally->planned_in_group[group]++;
	}
}

void tally_plan(struct tally *tally)
{
	struct tally_counter *counters = tally->counters;

	tally->planned_count = 0;
	for (uint32_t group = 0; group < ADRENO_MAX_GROUPS; group++)
		plan_group(tally, group);
	counters[TALLY_BUSY_NS].counted =
		counters[TALLY_CLOCK].counted && counters[TALLY_BUSY].counted;
	tally_show(tally, tally->column_count);
}

bool tally_is_short(const struct tally *tally)
{
	for (uint32_t column = TALLY_CLOCK; column < tally->column_count; column++)
		if (tally->counters[column].users && !tally->counters[column].counted)
			return true;
	return false;
}

/* A countable keeps its slot after its last user has left, so coming back to it costs no gap. */
static uint32_t find_column(const struct tally *tally, const struct adreno_countable *countable)
{
	for (uint32_t column = TALLY_CLOCK; column < tally->column_count; column++) {
		const struct tally_counter *counter = &tally->counters[column];

		if (counter->group == countable->group &&
		    counter->selector == countable->selector &&
		    (counter->users || counter->counted))
			return column;
	}
	return NO_COLUMN;
}

/* One that still has a slot is the last choice. */
static uint32_t find_unused_column(const struct tally *tally)
{
	uint32_t unused = NO_COLUMN;

	for (uint32_t column = tally->listed_end; column < tally->column_count; column++) {
		if (tally->counters[column].users)
			continue;
		unused = column;
		if (!tally->counters[column].counted)
			break;
	}
	return unused;
}

static bool is_full(const struct tally *tally, uint32_t group)
{
	uint32_t slots_in_use = 0;

	for (uint32_t column = TALLY_CLOCK; column < tally->column_count; column++)
		slots_in_use +=
			tally->counters[column].group == group && tally->counters[column].users;
	return slots_in_use >= tally->free_slots[group];
}

static int take_unused_column(struct tally *tally, const struct adreno_countable *countable)
{
	uint32_t column = find_unused_column(tally);

	if (column == NO_COLUMN) {
		source_fail(tally->source, GPURING_CAUSE_TAKEN,
			    "%s does not fit: clients have added %d countables already; stop one",
			    countable->name, SOURCE_MAX_COUNTABLES);
		return -ENOSPC;
	}
	tally->counters[column] =
		(struct tally_counter){ .users = 1,
					.group = (uint8_t)countable->group,
					.selector = (uint8_t)countable->selector };
	tally_show(tally, tally->column_count);
	return (int)column;
}

int tally_reserve(struct tally *tally, const struct adreno_countable *countable)
{
	uint32_t column = find_column(tally, countable);
	bool in_use = column != NO_COLUMN && tally->counters[column].users;

	if (!in_use && is_full(tally, countable->group)) {
		source_fail(
			tally->source, GPURING_CAUSE_TAKEN,
			"%s does not fit: group %s is full (%u slots free of the kernel and other "
			"programs); ask for fewer of its countables",
			countable->name,
			adreno_get_group(tally->generation, countable->group)->name,
			tally->free_slots[countable->group]);
		return -ENOSPC;
	}
	if (column == NO_COLUMN)
		return take_unused_column(tally, countable);
	tally->counters[column].users++;
	return (int)column;
}

bool tally_follows(const struct tally *tally, const uint64_t *before, const uint64_t *after)
{
	bool fell = false;

	for (uint32_t i = 0; i < tally->planned_count; i++)
		fell |= after[i] < before[i];
	return !fell;
}

double tally_add_busy(struct tally *tally, const uint64_t *before, const uint64_t *after,
		      uint64_t elapsed_ns)
{
	uint64_t cycles = after[tally->clock_position] - before[tally->clock_position];
	uint64_t busy = after[tally->busy_position] - before[tally->busy_position];

	if (!tally->counters[TALLY_BUSY_NS].counted || !cycles)
		return 0;

	/* The two are read a moment apart. */
	double share = (double)MIN(busy, cycles) / (double)cycles;
	tally->counters[TALLY_BUSY_NS].total += (uint64_t)(share * (double)elapsed_ns);
	return share;
}

double tally_add(struct tally *tally, const uint64_t *before, const uint64_t *after,
		 uint64_t elapsed_ns)
{
	for (uint32_t i = 0; i < tally->planned_count; i++)
		tally->counters[tally->columns[i]].total += after[i] - before[i];
	return tally_add_busy(tally, before, after, elapsed_ns);
}

void tally_show(struct tally *tally, uint32_t end)
{
	uint64_t *values = tally->source->feeds[GPURING_FEED_COUNTERS].values;

	for (uint32_t column = 0; column < tally->column_count; column++) {
		struct tally_counter *counter = &tally->counters[column];
		bool known = counter->counted && column < end;

		if (!known && values[column] != SOURCE_UNKNOWN)
			total_leap(&counter->total);
		values[column] = known ? counter->total : SOURCE_UNKNOWN;
	}
}

void tally_publish(struct tally *tally, uint64_t ts_ns, enum gpuring_cause cause)
{
	struct source *source = tally->source;

	/* An empty interval would hide its counts from readers. */
	tally->published_ns = MAX(ts_ns, tally->published_ns + 1);
	if (cause)
		source->sink->publish_gap(source, tally->published_ns, cause);
	else
		source->sink->publish(source, tally->published_ns);
}
