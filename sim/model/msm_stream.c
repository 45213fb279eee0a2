/* The counter stream's FIFO. Its records are made when somebody looks, each for its own moment. */
#include "base/array.h"
#include "base/clock.h"
#include "sim/model/drm.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#define RECORD_HEADER_WORDS 2
/* A reader that waits looks this often, in case another process changed the board. */
#define LONGEST_NAP_NS (10 * NS_PER_MS)

static uint32_t record_bytes(const struct msm_stream *stream)
{
	return (uint32_t)sizeof(uint64_t) * (RECORD_HEADER_WORDS + stream->slot_count);
}

static void push(struct msm_stream *stream, uint64_t word)
{
	stream->fifo[(stream->written_bytes & (stream->fifo_bytes - 1)) / sizeof(word)] = word;
	stream->written_bytes += sizeof(word);
}

/* Whether totals survive a power collapse is unverified, so here they do not. */
static void collapse_between_frames(struct sim_gpu *gpu)
{
	struct adreno *adreno = &gpu->adreno;

	if (adreno->collapses && !adreno->sysprof_holds &&
	    adreno->stream.frames_seen != gpu->timeline.frames_begun)
		adreno_zero_counters(gpu);
	adreno->stream.frames_seen = gpu->timeline.frames_begun;
}

void msm_stream_tick(const struct sim_board *board, struct sim_gpu *gpu)
{
	struct msm_stream *stream = &gpu->adreno.stream;
	const uint32_t *noise = &board->state->noise[scramble(stream->due_ns) % SIM_NOISE_WORDS];

	stream->due_ns += stream->period_ns;
	if (!gpu->timeline.powered)
		return;
	if (stream->written_bytes - stream->read_bytes + record_bytes(stream) >=
	    stream->fifo_bytes) {
		gpu->failed_samples++;
		stream->seqno = 0;
		adreno_break_chain(gpu);
		return;
	}
	collapse_between_frames(gpu);
	adreno_begin_sample(gpu);
	push(stream, adreno_stream_ticks(gpu));
	push(stream, stream->seqno++);
	for (uint32_t i = 0; i < stream->slot_count; i++)
		push(stream, adreno_read_slot(gpu, stream->slots[i], noise[i % SIM_NOISE_RUN]));
}

void msm_stream_close(struct sim_gpu *gpu)
{
	struct msm_stream *stream = &gpu->adreno.stream;

	for (uint32_t i = 0; i < stream->slot_count; i++)
		gpu->adreno.slots[stream->slots[i]].streamed = false;
	stream->file = NO_FILE;
	adreno_break_chain(gpu);
}

/* Returns 1 once a byte waits, 0 at the deadline, or -EINTR. An unbound GPU's stream is silent. */
static int wait_for_bytes(struct sim_board *board, const struct sim_file *file,
			  uint64_t deadline_ns)
{
	struct sim_gpu *gpu = &board->state->gpus[file->gpu];
	const struct msm_stream *stream = &gpu->adreno.stream;

	for (int error = 0; !error;) {
		bool alive = stream->file == file->slot;

		sim_advance(board, gpu);
		if (alive && stream->written_bytes != stream->read_bytes)
			return 1;

		uint64_t now_ns = gpu->timeline.now_ns;
		if (now_ns >= deadline_ns)
			return 0;
		error = sim_sleep(board, MIN(MIN(deadline_ns - now_ns, LONGEST_NAP_NS),
					     alive ? stream->due_ns - now_ns : UINT64_MAX));
	}
	return -EINTR;
}

/* Stops at the end of the FIFO, even in the middle of a record. */
static size_t drain(struct sim_gpu *gpu, void *buffer, size_t bytes)
{
	struct msm_stream *stream = &gpu->adreno.stream;
	size_t start = (size_t)(stream->read_bytes & (stream->fifo_bytes - 1));

	bytes = MIN(bytes, (size_t)(stream->written_bytes - stream->read_bytes));
	bytes = MIN(bytes, stream->fifo_bytes - start);
	memcpy(buffer, (const char *)stream->fifo + start, bytes);
	gpu->samples += (stream->read_bytes % record_bytes(stream) + bytes) / record_bytes(stream);
	stream->read_bytes += bytes;
	if (stream->read_bytes == stream->written_bytes)
		gpu->adreno.fetched_busy_ns = gpu->adreno.sample_busy_ns;
	return bytes;
}

ssize_t msm_stream_read(struct sim_board *board, const struct sim_file *file, int fd, void *buffer,
			size_t bytes)
{
	struct sim_gpu *gpu = &board->state->gpus[file->gpu];

	sim_lock(board);

	int ready = sim_take_failure(&gpu->sample_failure);
	if (!ready)
		ready = wait_for_bytes(board, file, 0);
	if (!ready && bytes && !(fcntl(fd, F_GETFL) & O_NONBLOCK))
		ready = wait_for_bytes(board, file, UINT64_MAX);

	ssize_t length = ready > 0 ? (ssize_t)drain(gpu, buffer, bytes) : ready;
	sim_unlock(board);
	return length ? length : -EAGAIN;
}

int msm_stream_poll(struct sim_board *board, const struct sim_file *file, int timeout_ms)
{
	uint64_t deadline_ns =
		timeout_ms < 0 ? UINT64_MAX
			       : clock_ns(CLOCK_MONOTONIC) + (uint64_t)timeout_ms * NS_PER_MS;

	sim_lock(board);
	int ready = wait_for_bytes(board, file, deadline_ns);
	sim_unlock(board);
	return ready;
}
