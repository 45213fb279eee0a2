/* Submissions, from the moment they go to the GPU until their timestamps are read back. */
#include "base/array.h"
#include "trace/batch.h"
#include "trace/gpu_clock.h"
#include "trace/process.h"
#include "trace/track.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#define MAX_SUBMISSIONS 4096

struct submission {
	struct submission *next;
	struct recording recording;
	void *flush_data;
	struct clock_pair before;
	uint32_t id;
	uint32_t session; /* 0 if nobody was tracing */
	uint32_t read_count;
	uint64_t ticks[];
};

struct gpuring_trace_queue {
	struct gpuring_trace_queue_options options;
	_Atomic uint32_t waiting;
	_Atomic uint32_t refused; /* tracepoints */

	pthread_mutex_t lock; /* for the list */
	struct submission *first;
	struct submission **end;

	atomic_bool processing; /* whoever sets it owns the rest */
	uint32_t session;
	struct gpu_clock clock;
	struct track track;
};

static bool are_complete(const struct gpuring_trace_queue_options *options)
{
	return options->size_bytes >= sizeof(*options) && options->name &&
	       options->create_timestamps && options->destroy_timestamps &&
	       options->record_timestamp && options->read_timestamps && options->tick_bits <= 64 &&
	       (!options->calibrate || options->tick_ns > 0);
}

int gpuring_trace_queue_open(const struct gpuring_trace_queue_options *options,
			     struct gpuring_trace_queue **queue)
{
	if (!are_complete(options))
		return -EINVAL;

	struct gpuring_trace_queue *made = calloc(1, sizeof(*made));
	if (!made)
		return -ENOMEM;
	made->options = *options;
	made->end = &made->first;
	made->clock.tick_ns = options->tick_ns;
	made->clock.unused_bits = options->tick_bits ? 64 - options->tick_bits : 0;
	pthread_mutex_init(&made->lock, nullptr);
	track_set_name(&made->track, options->name);
	process_join();
	process_add_always_instrumented(options->instrument_always);
	*queue = made;
	return 0;
}

int gpuring_trace_batch_open(struct gpuring_trace_queue *queue, struct gpuring_trace_batch **batch)
{
	*batch = calloc(1, sizeof(**batch));
	if (!*batch)
		return -ENOMEM;
	(*batch)->options = &queue->options;
	return 0;
}

static void release_flush_data(const struct gpuring_trace_queue *queue, void *flush_data)
{
	if (queue->options.release_flush_data)
		queue->options.release_flush_data(queue->options.user, flush_data);
}

int gpuring_trace_queue_submit(struct gpuring_trace_queue *queue, struct gpuring_trace_batch *batch,
			       uint32_t submission_id, void *flush_data)
{
	if (!batch->recording.entry_count && !batch->recording.dropped) {
		release_flush_data(queue, flush_data);
		return 0;
	}

	uint32_t session = process_update();
	struct clock_pair before = session && queue->options.calibrate
					   ? gpu_clock_calibrate(&queue->options)
					   : (struct clock_pair){};
	size_t bytes = sizeof(struct submission) + batch->recording.entry_count * sizeof(uint64_t);
	bool full = queue->waiting >= MAX_SUBMISSIONS;
	struct submission *submission = full ? nullptr : malloc(bytes);

	if (!submission) {
		queue->refused += batch->recording.entry_count;
		return full ? -ENOBUFS : -ENOMEM;
	}
	*submission = (struct submission){ .recording = batch->recording,
					   .flush_data = flush_data,
					   .before = before,
					   .id = submission_id,
					   .session = session };
	batch->recording = (struct recording){};

	pthread_mutex_lock(&queue->lock);
	*queue->end = submission;
	queue->end = &submission->next;
	queue->waiting++;
	pthread_mutex_unlock(&queue->lock);
	return 0;
}

static int read_back(const struct gpuring_trace_queue *queue, struct submission *submission)
{
	const struct recording *recording = &submission->recording;

	while (submission->read_count < recording->entry_count) {
		uint32_t done = submission->read_count;
		uint32_t count = MIN(recording->entry_count - done, CHUNK_TIMESTAMPS);
		int error = queue->options.read_timestamps(
			queue->options.user,
			recording->chunks.items[done / CHUNK_TIMESTAMPS]->timestamps, count,
			submission->flush_data, submission->ticks + done);

		if (error)
			return error;
		submission->read_count += count;
	}
	return 0;
}

/* Turns ticks into times, and 0 where there is none. Returns how many those are. */
static uint32_t place_ticks(struct gpuring_trace_queue *queue, struct submission *submission)
{
	struct clock_window window = gpu_clock_span(&queue->clock, submission->before,
						    gpu_clock_calibrate(&queue->options));
	uint32_t unplaced = 0;

	for (uint32_t i = 0; i < submission->read_count; i++) {
		uint64_t *ticks = &submission->ticks[i];

		if (*ticks == GPURING_TRACE_SKIPPED || !submission->recording.entries[i].tracepoint)
			continue;
		*ticks = clock_window_place(&window, *ticks);
		unplaced += !*ticks;
	}
	return unplaced;
}

static void report(struct gpuring_trace_queue *queue, struct submission *submission)
{
	const struct recording *recording = &submission->recording;
	struct track *track = &queue->track;

	if (queue->options.calibrate && submission->read_count)
		process_emit_loss(track->name, LOSS("gpu-clock"), place_ticks(queue, submission));
	for (uint32_t i = 0; i < recording->entry_count; i++) {
		const struct entry *entry = &recording->entries[i];
		uint64_t ts_ns = i < submission->read_count ? submission->ticks[i] : 0;

		if (entry->tracepoint && ts_ns != GPURING_TRACE_SKIPPED)
			track_add(track, &(struct passage){
						 entry->tracepoint,
						 { recording->words + entry->first_word,
						   entry->word_count },
						 ts_ns,
						 submission->id,
					 });
	}
	track_end_submission(track);
	process_emit_loss(track->name, LOSS("no-timestamp"),
			  recording->dropped + recording->entry_count - submission->read_count);
}

static void retire_first(struct gpuring_trace_queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	struct submission *submission = queue->first;
	queue->first = submission->next;
	if (!queue->first)
		queue->end = &queue->first;
	queue->waiting--;
	pthread_mutex_unlock(&queue->lock);

	if (submission->session && submission->session == queue->session)
		report(queue, submission);
	recording_release(&submission->recording);
	release_flush_data(queue, submission->flush_data);
	free(submission);
}

static void retire(struct gpuring_trace_queue *queue, uint32_t session, bool unfinished_too)
{
	if (queue->session != session)
		track_clear(&queue->track);
	queue->session = session;
	/* A callback may submit more, which waits for the next call. */
	for (uint32_t count = queue->waiting; count; count--) {
		if (read_back(queue, queue->first) == -EAGAIN && !unfinished_too)
			break;
		retire_first(queue);
	}
	process_emit_loss(queue->track.name, LOSS("queue-full"),
			  atomic_exchange(&queue->refused, 0));
}

int gpuring_trace_queue_process(struct gpuring_trace_queue *queue)
{
	uint32_t session = process_update();

	if (queue->waiting && !atomic_exchange(&queue->processing, true)) {
		retire(queue, session, false);
		queue->processing = false;
		process_flush();
	}
	return (int)queue->waiting;
}

void gpuring_trace_queue_close(struct gpuring_trace_queue *queue)
{
	if (!queue)
		return;
	queue->processing = true;
	do
		retire(queue, process_update(), true);
	while (queue->waiting);
	process_emit_loss(queue->track.name, LOSS("unpaired"), track_clear(&queue->track));
	process_flush();
	process_add_always_instrumented(-queue->options.instrument_always);
	pthread_mutex_destroy(&queue->lock);
	free(queue);
}
