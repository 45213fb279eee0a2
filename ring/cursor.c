#include "ring/cursor.h"

#include "ring/slots.h"

#include <errno.h>
#include <stdlib.h>

int cursor_allocate(struct cursor *cursor)
{
	cursor->base.columns = calloc(cursor->projection.field_count, sizeof(uint64_t));
	cursor->next.columns = calloc(cursor->projection.field_count, sizeof(uint64_t));
	return cursor->base.columns && cursor->next.columns ? 0 : -ENOMEM;
}

void cursor_free(struct cursor *cursor)
{
	free(cursor->base.columns);
	free(cursor->next.columns);
	projection_free(&cursor->projection);
	ring_unmap(&cursor->ring);
}

/* Slot numbers wrap. */
static bool is_before(uint32_t slot, uint32_t other)
{
	return (int32_t)(slot - other) < 0;
}

static uint64_t peek(const struct cursor *cursor, uint32_t slot, enum record_word word)
{
	return slots_load(slots_at(&cursor->ring, slot) + word);
}

bool cursor_copy(struct cursor *cursor, uint32_t slot)
{
	const uint64_t *record = slots_at(&cursor->ring, slot);

	for (size_t word = 0; word < RECORD_HEAD_WORDS; word++)
		cursor->next.head[word] = slots_load(&record[word]);
	projection_copy(&cursor->projection, record, cursor->next.columns);
	return slots_intact(&cursor->ring, slot);
}

static uint32_t copy_newest(struct cursor *cursor)
{
	uint32_t slot;

	do
		slot = slots_head(&cursor->ring) - 1;
	while (!cursor_copy(cursor, slot));
	return slot;
}

static void swap_records(struct cursor *cursor)
{
	struct record old_base = cursor->base;

	cursor->base = cursor->next;
	cursor->next = old_base;
}

void cursor_begin(struct cursor *cursor, uint32_t slot)
{
	if (!cursor_copy(cursor, slot))
		slot = copy_newest(cursor);
	swap_records(cursor);
	cursor->unread = slot + 1;
}

uint32_t cursor_first_slot(struct cursor *cursor)
{
	uint32_t head = slots_head(&cursor->ring);
	uint32_t count = cursor->ring.slot_count;

	if (head - cursor->unread < count)
		return cursor->unread;

	/* Not the very oldest, or the writer would lap it again at once. */
	uint32_t first = head - (count - count / 4);
	if (!is_before(first, cursor->batch_end))
		cursor->batch_end = first + 1;
	return first;
}

static uint64_t rise(const struct cursor *cursor, enum record_word word)
{
	return cursor->next.head[word] - cursor->base.head[word];
}

void cursor_close_interval(struct cursor *cursor, bool lapped)
{
	struct gpuring_sample *sample = &cursor->sample;
	const uint64_t *head = cursor->next.head;
	uint64_t deadline_ns =
		deadline_after(cursor->deadline_ns, cursor->period_ns, head[RECORD_DUE_NS]);

	sample->ts_ns = head[RECORD_TS_NS];
	sample->dur_ns = rise(cursor, RECORD_TS_NS);
	sample->unmeasured_ns = rise(cursor, RECORD_UNMEASURED_NS);
	sample->missed_ticks = rise(cursor, RECORD_MISSED_TICKS);
	sample->age_ns = cursor->now_ns > sample->ts_ns ? cursor->now_ns - sample->ts_ns : 0;
	sample->cause =
		sample->unmeasured_ns ? (enum gpuring_cause)head[RECORD_CAUSE] : GPURING_CAUSE_NONE;
	sample->type =
		sample->unmeasured_ns < sample->dur_ns ? GPURING_SAMPLE_VALUES : GPURING_SAMPLE_GAP;
	sample->owner = nullptr;
	/* Records between this reader's deadlines were never wanted, so they are no loss. */
	sample->lost_records = lapped && deadline_ns != cursor->deadline_ns
				       ? (deadline_ns - cursor->deadline_ns) / cursor->period_ns - 1
				       : 0;
	cursor->deadline_ns = deadline_ns;
	cursor->stopping = cursor->stopping && !is_before(cursor->stop, cursor->unread);
	swap_records(cursor);
}

bool cursor_is_due(const struct cursor *cursor, uint32_t slot)
{
	return cursor->next.head[RECORD_DUE_NS] >= cursor->deadline_ns ||
	       (cursor->stopping && !is_before(slot, cursor->stop));
}

static const struct gpuring_sample *take_interval(struct cursor *cursor, uint32_t slot, bool lapped)
{
	struct gpuring_sample *sample = &cursor->sample;

	cursor->unread = slot + 1;
	cursor_close_interval(cursor, lapped);
	sample->values =
		projection_evaluate(&cursor->projection, cursor->next.columns, cursor->base.columns,
				    sample->dur_ns - sample->unmeasured_ns);
	return sample;
}

/* The first slot from `low` whose word, which never falls, has reached `least`; else `high`. */
static uint32_t search(const struct cursor *cursor, uint32_t low, uint32_t high,
		       enum record_word word, uint64_t least)
{
	/* A reader at the sampler's own period always wants the first. */
	for (uint32_t middle = low; low != high; middle = low + (high - low) / 2) {
		if (peek(cursor, middle, word) >= least)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static uint64_t measured_until(const struct cursor *cursor, uint32_t slot)
{
	return peek(cursor, slot, RECORD_TS_NS) - peek(cursor, slot, RECORD_UNMEASURED_NS);
}

/* There is a gap before `last`: ends the interval where it begins, or else where it ends. */
static uint32_t find_gap_edge(const struct cursor *cursor, uint32_t first, uint32_t last)
{
	const uint64_t *base = cursor->base.head;
	uint64_t measured_ns = base[RECORD_TS_NS] - base[RECORD_UNMEASURED_NS];
	uint32_t slot =
		search(cursor, first, last, RECORD_UNMEASURED_NS, base[RECORD_UNMEASURED_NS] + 1);

	if (slot != first)
		return slot - 1;
	while (slot != last && measured_until(cursor, slot + 1) == measured_ns &&
	       peek(cursor, slot + 1, RECORD_CAUSE) == peek(cursor, first, RECORD_CAUSE))
		slot++;
	return slot;
}

const struct gpuring_sample *cursor_next(struct cursor *cursor)
{
	while (cursor->unread != cursor->batch_end) {
		uint32_t first = cursor_first_slot(cursor);
		uint32_t slot = search(cursor, first, cursor->batch_end, RECORD_DUE_NS,
				       cursor->deadline_ns);

		if (cursor->stopping && is_before(cursor->stop, slot))
			slot = is_before(cursor->stop, first) ? first : cursor->stop;
		if (slot == cursor->batch_end)
			break;
		if (peek(cursor, slot, RECORD_UNMEASURED_NS) !=
		    cursor->base.head[RECORD_UNMEASURED_NS])
			slot = find_gap_edge(cursor, first, slot);
		/* A search misled by the writer may pick another record, but never a torn one. */
		if (cursor_copy(cursor, slot))
			return take_interval(cursor, slot, first != cursor->unread);
	}
	return nullptr;
}

const struct gpuring_sample *cursor_newest(struct cursor *cursor)
{
	if (slots_head(&cursor->ring) == cursor->unread)
		return nullptr;

	uint32_t slot = copy_newest(cursor);
	cursor->batch_end = slot + 1;
	return take_interval(cursor, slot, false);
}
