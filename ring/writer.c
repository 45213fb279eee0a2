#include "ring/writer.h"

#include "base/array.h"
#include "ring/slots.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MIN_SLOTS 16

int writer_open_like(struct writer *writer, const struct writer *model, uint64_t slot_count,
		     size_t budget_bytes)
{
	const struct ring *ring = &model->ring;
	size_t slot_bytes = sizeof(uint64_t) * ring->slot_words;
	uint32_t slots = MIN_SLOTS;

	while (slots < slot_count && 2 * slot_bytes * slots <= budget_bytes)
		slots *= 2;
	*writer = (struct writer){ .first_column = model->first_column };
	writer->fd = ring_create(&writer->ring, ring->slot_words, slots, ring->description,
				 ring->description_bytes);
	return writer->fd < 0 ? writer->fd : 0;
}

int writer_open(struct writer *writer, const struct writer_feed *feed, uint64_t slot_count,
		size_t budget_bytes)
{
	struct feed_layout *layout;
	int bytes = description_build(feed->feed, &feed->info, feed->fields, &layout);

	if (bytes < 0)
		return bytes;

	uint32_t first_column = first_column_word(feed->feed);
	struct writer model = { .first_column = first_column,
				.ring = { .description = layout,
					  .description_bytes = (uint32_t)bytes,
					  .slot_words = first_column + feed->column_count } };
	int error = writer_open_like(writer, &model, slot_count, budget_bytes);
	free(layout);
	return error;
}

void writer_close(struct writer *writer)
{
	if (writer_is_open(writer))
		close(writer->fd);
	ring_unmap(&writer->ring);
}

static void store_words(uint64_t *to, const uint64_t *from, size_t count)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++)
		slots_store(&to[i], from[i]);
}

static bool has_owners(const struct writer *writer)
{
	return writer->first_column > RECORD_HEAD_WORDS;
}

void writer_append(struct writer *writer, const uint64_t head[RECORD_HEAD_WORDS],
		   const struct record_owner *owner, const uint64_t *columns)
{
	uint32_t slot = (uint32_t)writer->sequence;
	uint64_t *record = slots_begin(&writer->ring, slot);

	slots_store(&record[RECORD_SEQUENCE], writer->sequence++);
	store_words(record + RECORD_TS_NS, head + RECORD_TS_NS, RECORD_HEAD_WORDS - RECORD_TS_NS);
	if (has_owners(writer)) {
		uint64_t words[RECORD_OWNER_WORDS] = {};

		if (owner)
			memcpy(words, owner, sizeof(words));
		store_words(record + RECORD_HEAD_WORDS, words, RECORD_OWNER_WORDS);
	}
	store_words(record + writer->first_column, columns,
		    writer->ring.slot_words - writer->first_column);
	slots_publish(&writer->ring, slot);
	if (!owner) {
		writer->tick_start = writer->tick_end;
		writer->tick_end = slot + 1;
	}
}

uint32_t writer_half_ring_ticks(const struct writer *writer)
{
	return writer->ring.slot_count / 2 / MAX(writer->tick_end - writer->tick_start, 1);
}

uint32_t writer_find_tick(const struct writer *writer, uint64_t since_ns, uint64_t *due_ns)
{
	const struct ring *ring = &writer->ring;
	uint32_t kept = ring->slot_count - ring->slot_count / 8;
	uint32_t start = writer->tick_start;
	const uint64_t *end_mark = slots_at(ring, writer->tick_end - 1);

	while (end_mark[RECORD_TS_NS] > since_ns && writer->tick_end - start < writer->sequence) {
		uint32_t earlier = start - 1;

		while (has_owners(writer) && writer->tick_end - earlier < kept &&
		       slots_at(ring, earlier - 1)[RECORD_HEAD_WORDS])
			earlier--;
		if (writer->tick_end - earlier >= kept)
			break;
		end_mark = slots_at(ring, start - 1);
		start = earlier;
	}
	*due_ns = end_mark[RECORD_DUE_NS];
	return start;
}
