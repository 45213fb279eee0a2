#include "ring/rows.h"

#include "base/array.h"
#include "ring/slots.h"

#include <stdlib.h>
#include <string.h>

struct row {
	struct record_owner owner;
	uint64_t tick;	    /* the last one that had it */
	uint64_t columns[]; /* the latest, then those last handed out */
};

void rows_free(struct rows *rows)
{
	for (size_t i = 0; i < rows->count; i++)
		free(rows->rows[i]);
	free(rows->rows);
	*rows = (struct rows){};
}

static struct row *find_or_add(struct rows *rows, uint64_t id, size_t column_count)
{
	/* Rows come in much the same order each tick. */
	for (size_t tried = 0; tried < rows->count; tried++) {
		struct row *row = rows->rows[rows->cursor++ % rows->count];

		if (row->owner.id == id)
			return row;
	}

	struct row **grown = array_grow(rows->rows, rows->count, sizeof(void *));
	if (!grown)
		return nullptr;
	rows->rows = grown;

	struct row *row = calloc(1, sizeof(*row) + 2 * column_count * sizeof(uint64_t));
	if (row)
		grown[rows->count++] = row;
	return row;
}

enum row_result {
	ROW_STORED,
	ROW_END_MARK,
	ROW_OVERWRITTEN
};

static enum row_result take_row(struct rows *rows, struct cursor *cursor, uint32_t slot)
{
	const uint64_t *record = slots_at(&cursor->ring, slot) + RECORD_HEAD_WORDS;
	size_t column_count = cursor->projection.column_count;
	union {
		uint64_t words[RECORD_OWNER_WORDS];
		struct record_owner owner;
	} copy;

	for (size_t i = 0; i < RECORD_OWNER_WORDS; i++)
		copy.words[i] = slots_load(&record[i]);
	if (!cursor_copy(cursor, slot))
		return ROW_OVERWRITTEN;
	cursor->unread = slot + 1;
	if (!copy.owner.id)
		return ROW_END_MARK;

	/* With no memory for it now, a later row of the same owner still has all its counts. */
	struct row *row = find_or_add(rows, copy.owner.id, column_count);
	if (row) {
		row->owner = copy.owner;
		row->owner.name[sizeof(row->owner.name) - 1] = '\0';
		row->owner.cgroup[sizeof(row->owner.cgroup) - 1] = '\0';
		row->tick = rows->tick;
		memcpy(row->columns, cursor->next.columns, column_count * sizeof(uint64_t));
	}
	return ROW_STORED;
}

static void mark_handed_out(struct row *row, size_t column_count)
{
	memcpy(row->columns + column_count, row->columns, column_count * sizeof(uint64_t));
}

static void remove_gone(struct rows *rows)
{
	size_t kept = 0;

	for (size_t i = 0; i < rows->count; i++) {
		if (rows->rows[i]->owner.gone)
			free(rows->rows[i]);
		else
			rows->rows[kept++] = rows->rows[i];
	}
	rows->count = kept;
}

bool rows_begin(struct rows *rows, struct cursor *cursor, uint32_t slot)
{
	enum row_result result;

	rows_free(rows);
	do
		result = take_row(rows, cursor, slot++);
	while (result == ROW_STORED);
	if (result == ROW_OVERWRITTEN)
		return false;
	memcpy(cursor->base.head, cursor->next.head, sizeof(cursor->base.head));
	for (size_t i = 0; i < rows->count; i++)
		mark_handed_out(rows->rows[i], cursor->projection.column_count);
	remove_gone(rows);
	rows->tick++;
	return true;
}

/* Reads up to the end of a whole tick that closes an interval. */
static bool read_interval(struct rows *rows, struct cursor *cursor)
{
	/* A tick read in an earlier batch becomes due if the sampler leaves it as its last. */
	while (!rows->tick_is_whole || !cursor_is_due(cursor, cursor->unread - 1)) {
		if (cursor->unread == cursor->batch_end)
			return false;

		uint32_t slot = cursor_first_slot(cursor);
		if (slot != cursor->unread)
			rows->torn_tick = rows->lapped = true;
		rows->tick_is_whole = false;
		if (take_row(rows, cursor, slot) == ROW_END_MARK) {
			rows->tick_is_whole = !rows->torn_tick;
			rows->torn_tick = false;
			rows->tick++;
		}
	}
	rows->tick_is_whole = false;
	return true;
}

static const struct gpuring_sample *hand_out(struct rows *rows, struct cursor *cursor)
{
	struct gpuring_sample *sample = &cursor->sample;
	struct row *row = rows->rows[rows->cursor++];
	size_t column_count = cursor->projection.column_count;

	/* Its last row was among those overwritten. */
	if (row->tick + 1 != rows->tick)
		row->owner.gone = true;
	rows->owner = (struct gpuring_owner){ .id = row->owner.id,
					      .pid = row->owner.pid,
					      .name = row->owner.name,
					      .cgroup = row->owner.cgroup,
					      .gone = row->owner.gone };
	sample->owner = &rows->owner;
	sample->type = row->owner.pid ? GPURING_SAMPLE_CLIENT : GPURING_SAMPLE_CGROUP;
	sample->values = projection_evaluate(&cursor->projection, row->columns + column_count,
					     row->columns, sample->dur_ns - sample->unmeasured_ns);
	mark_handed_out(row, column_count);
	return sample;
}

const struct gpuring_sample *rows_next(struct rows *rows, struct cursor *cursor)
{
	struct gpuring_sample *sample = &cursor->sample;

	if (!rows->handing_out) {
		if (!read_interval(rows, cursor))
			return nullptr;
		cursor_close_interval(cursor, rows->lapped);
		rows->lapped = false;
		rows->handing_out = sample->type != GPURING_SAMPLE_GAP;
		rows->cursor = 0;
	}
	if (rows->handing_out && rows->cursor < rows->count)
		return hand_out(rows, cursor);
	if (rows->handing_out) {
		remove_gone(rows);
		rows->handing_out = false;
		sample->type = GPURING_SAMPLE_END;
	}
	sample->owner = nullptr;
	sample->values = projection_evaluate(&cursor->projection, nullptr, nullptr, 0);
	return sample;
}
