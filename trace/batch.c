#include "trace/batch.h"

#include "base/array.h"
#include "trace/process.h"

#include <errno.h>
#include <stdlib.h>

#define MAX_ENTRIES (1U << 22)
#define MAX_WORDS (1U << 26)
#define MAX_VALUE_WORDS (GPURING_TRACE_MAX_ARGUMENTS * RECORD_WORDS(RECORD_STRING_BYTES))
/* Storage is made this early, so that tracepoints fired by create_timestamps() find room. */
#define SPARE_TIMESTAMPS 8

static void destroy_chunk(struct chunk *chunk)
{
	chunk->destroy(chunk->user, chunk->timestamps);
	free(chunk);
}

static void release_chunks(struct chunks *chunks)
{
	for (size_t i = 0; i < chunks->count; i++)
		if (--chunks->items[i]->references == 0)
			destroy_chunk(chunks->items[i]);
	free(chunks->items);
}

static bool hold_chunk(struct chunks *chunks, struct chunk *chunk)
{
	if (chunks->count && chunks->items[chunks->count - 1] == chunk)
		return true;

	struct chunk **items = array_grow(chunks->items, chunks->count, sizeof(struct chunk *));
	if (!items)
		return false;
	chunks->items = items;
	items[chunks->count++] = chunk;
	chunk->references++;
	return true;
}

void recording_release(struct recording *recording)
{
	struct recording old = *recording;

	*recording = (struct recording){};
	release_chunks(&old.chunks);
	release_chunks(&old.sources);
	free(old.entries);
	free(old.words);
}

static size_t free_timestamps(const struct recording *recording)
{
	return recording->chunks.count * CHUNK_TIMESTAMPS - recording->entry_count;
}

static bool add_chunk(struct gpuring_trace_batch *batch)
{
	const struct gpuring_trace_queue_options *options = batch->options;
	struct recording *recording = &batch->recording;

	if (batch->growing || recording->chunks.count == MAX_ENTRIES / CHUNK_TIMESTAMPS)
		return false;

	struct entry *entries = array_grow(recording->entries, recording->chunks.count,
					   CHUNK_TIMESTAMPS * sizeof(*entries));
	if (!entries)
		return false;
	recording->entries = entries;

	struct chunk *chunk = malloc(sizeof(*chunk));
	if (!chunk)
		return false;
	batch->growing = true;
	*chunk = (struct chunk){ 0, options->create_timestamps(options->user, CHUNK_TIMESTAMPS),
				 options->user, options->destroy_timestamps };
	batch->growing = false;
	if (!chunk->timestamps) {
		free(chunk);
		return false;
	}

	if (hold_chunk(&recording->chunks, chunk))
		return true;
	destroy_chunk(chunk);
	return false;
}

static bool reserve_words(struct recording *recording, size_t count)
{
	size_t needed = recording->word_count + count;

	if (recording->words && needed <= recording->word_capacity)
		return true;

	size_t capacity = 2 * MAX(needed, MAX_VALUE_WORDS);
	uint64_t *words = needed > MAX_WORDS
				  ? nullptr
				  : reallocarray(recording->words, capacity, sizeof(*words));
	if (!words)
		return false;
	recording->words = words;
	recording->word_capacity = (uint32_t)capacity;
	return true;
}

static uint32_t put_values(uint64_t *words, const char *types,
			   const union gpuring_trace_value *values)
{
	uint64_t *end = words;

	for (char type; (type = *types++); values++) {
		if (__builtin_expect(type != 's', 1))
			*end++ = values->as_uint;
		else
			end += record_put_text(end, values->as_string ? values->as_string : "",
					       RECORD_STRING_BYTES);
	}
	return (uint32_t)(end - words);
}

static void *timestamps_of(const struct recording *recording, uint32_t position)
{
	return recording->chunks.items[position / CHUNK_TIMESTAMPS]->timestamps;
}

/* Every batch comes here for its first tracepoint, and then rarely. */
[[gnu::noinline]]
static bool make_room(struct gpuring_trace_batch *batch)
{
	struct recording *recording = &batch->recording;

	if (!batch->options->instrument_always && !process_session)
		return false;
	if (free_timestamps(recording) <= SPARE_TIMESTAMPS)
		add_chunk(batch);
	if (free_timestamps(recording) && reserve_words(recording, MAX_VALUE_WORDS))
		return true;
	recording->dropped++;
	return false;
}

void gpuring_tracepoint_record(const struct gpuring_tracepoint *tracepoint,
			       struct gpuring_trace_batch *batch, void *commands,
			       const union gpuring_trace_value *values)
{
	const struct gpuring_trace_queue_options *options = batch->options;
	struct recording *recording = &batch->recording;

	if ((free_timestamps(recording) <= SPARE_TIMESTAMPS ||
	     recording->word_capacity - recording->word_count < MAX_VALUE_WORDS) &&
	    !make_room(batch))
		return;

	uint32_t position = recording->entry_count++;
	uint32_t first_word = recording->word_count;
	uint32_t word_count = put_values(recording->words + first_word, tracepoint->types, values);

	recording->entries[position] = (struct entry){ tracepoint, first_word, word_count };
	recording->word_count += word_count;
	/* Last, because it may fire tracepoints into this batch. */
	options->record_timestamp(options->user, commands, timestamps_of(recording, position),
				  position % CHUNK_TIMESTAMPS,
				  tracepoint->flags & GPURING_TRACE_END_OF_PIPE);
}

void gpuring_trace_batch_close(struct gpuring_trace_batch *batch)
{
	if (batch)
		recording_release(&batch->recording);
	free(batch);
}

void gpuring_trace_batch_reset(struct gpuring_trace_batch *batch)
{
	recording_release(&batch->recording);
}

uint32_t gpuring_trace_batch_get_position(const struct gpuring_trace_batch *batch)
{
	return batch->recording.entry_count;
}

static bool append_entries(struct gpuring_trace_batch *batch, const struct recording *from,
			   uint32_t begin, uint32_t end)
{
	struct recording *to = &batch->recording;
	uint32_t first_word = from->entries[begin].first_word;
	uint32_t word_count =
		from->entries[end - 1].first_word + from->entries[end - 1].word_count - first_word;

	while (free_timestamps(to) < end - begin)
		if (!add_chunk(batch))
			return false;
	for (uint32_t i = begin / CHUNK_TIMESTAMPS; i <= (end - 1) / CHUNK_TIMESTAMPS; i++)
		if (!hold_chunk(&to->sources, from->chunks.items[i]))
			return false;
	if (!reserve_words(to, word_count))
		return false;
	memcpy(to->words + to->word_count, from->words + first_word, word_count * sizeof(uint64_t));
	for (uint32_t i = begin; i < end; i++) {
		struct entry entry = from->entries[i];

		entry.first_word += to->word_count - first_word;
		to->entries[to->entry_count++] = entry;
	}
	to->word_count += word_count;
	return true;
}

int gpuring_trace_batch_clone(struct gpuring_trace_batch *batch, void *commands,
			      const struct gpuring_trace_batch *from, uint32_t begin, uint32_t end)
{
	const struct gpuring_trace_queue_options *options = batch->options;

	if (begin > end || end > from->recording.entry_count)
		return -ERANGE;
	if (!options->copy_timestamps)
		return -ENOTSUP;
	if (begin < end && !append_entries(batch, &from->recording, begin, end)) {
		batch->recording.dropped += end - begin;
		return -ENOMEM;
	}
	for (uint32_t to = batch->recording.entry_count - (end - begin); begin < end;) {
		uint32_t from_index = begin % CHUNK_TIMESTAMPS;
		uint32_t to_index = to % CHUNK_TIMESTAMPS;
		uint32_t count = MIN(end - begin, CHUNK_TIMESTAMPS - MAX(from_index, to_index));

		options->copy_timestamps(options->user, commands,
					 timestamps_of(&from->recording, begin), from_index,
					 timestamps_of(&batch->recording, to), to_index, count);
		begin += count;
		to += count;
	}
	return 0;
}

int gpuring_trace_batch_discard(struct gpuring_trace_batch *batch, uint32_t begin, uint32_t end)
{
	if (begin > end || end > batch->recording.entry_count)
		return -ERANGE;
	while (begin < end)
		batch->recording.entries[begin++].tracepoint = nullptr;
	return 0;
}
