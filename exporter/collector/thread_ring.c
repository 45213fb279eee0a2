#include "exporter/collector/thread_ring.h"

#include "base/array.h"
#include "ring/slots.h"
#include "trace/record.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

/* False for another process's thread, as in a container. One that has ended belongs to nobody. */
static bool may_be_thread_of(int32_t pid, int32_t tid)
{
	return tid > 0 && (syscall(SYS_tgkill, pid, tid, 0) == 0 || errno == EPERM ||
			   (kill(tid, 0) != 0 && errno == ESRCH));
}

int thread_ring_open(struct thread_ring *ring, int fd, int32_t pid)
{
	struct wire_thread thread = {};

	*ring = (struct thread_ring){ .pid = pid };
	if (ring_map(&ring->ring, fd) < 0)
		return -EPROTO;
	if (ring->ring.description_bytes == sizeof(thread))
		memcpy(&thread, ring->ring.description, sizeof(thread));
	if (thread.version != WIRE_VERSION || ring->ring.slot_words != WIRE_SLOT_WORDS ||
	    ring->ring.slot_count != WIRE_SLOT_COUNT) {
		ring_unmap(&ring->ring);
		return -EPROTO;
	}
	ring->tid = may_be_thread_of(pid, thread.tid) ? thread.tid : pid;
	memcpy(ring->process, thread.process, sizeof(ring->process) - 1);
	return 0;
}

static struct wire_mark mark_at(const struct thread_ring *ring, uint32_t slot)
{
	return wire_mark_unpack(slots_load(slots_at(&ring->ring, slot)));
}

/* Returns how many records come before `sequence` unseen. A step back can only be damage. */
static uint32_t advance_sequence(struct thread_ring *ring, uint32_t sequence)
{
	int32_t missing = (int32_t)(sequence - ring->next_sequence);

	ring->next_sequence = sequence;
	return missing > 0 ? (uint32_t)missing : 0;
}

uint32_t thread_ring_skip(struct thread_ring *ring)
{
	uint32_t head = slots_head(&ring->ring);

	if (head == ring->cursor)
		return 0;

	struct wire_mark newest = mark_at(ring, head - 1);
	ring->cursor = head;
	ring->ended = !newest.words;
	return advance_sequence(ring, newest.sequence + !ring->ended);
}

static void copy_record(const struct thread_ring *ring, uint64_t *words, size_t count)
{
	for (uint32_t slot = ring->cursor; count; slot++) {
		const uint64_t *from = slots_at(&ring->ring, slot) + 1;
		size_t part_words = MIN(count, WIRE_SLOT_RECORD_WORDS);

		for (size_t i = 0; i < part_words; i++)
			*words++ = slots_load(from + i);
		count -= part_words;
	}
}

static void deliver(const struct thread_ring *ring, struct reading *reading, const uint64_t *words,
		    size_t count)
{
	struct event_argument arguments[GPURING_TRACE_MAX_ARGUMENTS];
	struct event event = { .pid = ring->pid, .tid = ring->tid, .process = ring->process };

	if (!record_decode(words, count, &event, arguments))
		reading->lost[LOSS_MALFORMED]++;
	else if (event.ts_ns > reading->latest_ns || event.ts_ns < reading->earliest_ns ||
		 event.dur_ns > event.ts_ns - reading->earliest_ns)
		reading->lost[LOSS_TIME]++;
	else
		reading->handle(reading->context, &event);
}

/* Returns the slots to step over: 0 for a record that is still being written. */
static uint32_t read_record(struct thread_ring *ring, struct reading *reading, uint32_t available)
{
	uint64_t words[RECORD_MAX_WORDS];
	struct wire_mark mark = mark_at(ring, ring->cursor);
	uint32_t slots = (mark.words + WIRE_SLOT_RECORD_WORDS - 1U) / WIRE_SLOT_RECORD_WORDS;
	bool plausible = mark.words <= RECORD_MAX_WORDS && (mark.words || available == 1);

	if (plausible && mark.part && mark.part < slots)
		return 1; /* the tail of a record whose head was missed */
	if (plausible && !mark.part) {
		if (slots > available)
			return 0;
		copy_record(ring, words, mark.words);
	}
	if (!slots_intact(&ring->ring, ring->cursor))
		return 1;
	if (!plausible || mark.part) {
		reading->lost[LOSS_MALFORMED]++;
		return 1;
	}
	reading->lost[LOSS_OVERRUN] += advance_sequence(ring, mark.sequence);
	ring->ended = !mark.words;
	if (ring->ended)
		return 1;
	ring->next_sequence++;
	deliver(ring, reading, words, mark.words);
	return slots;
}

void thread_ring_read(struct thread_ring *ring, struct reading *reading)
{
	uint32_t head = slots_head(&ring->ring);

	/* Far enough back to keep much, and not so far as to be lapped again at once. */
	if (head - ring->cursor >= WIRE_SLOT_COUNT)
		ring->cursor = head - WIRE_SLOT_COUNT / 2;
	while (ring->cursor != head && !ring->ended) {
		if (reading->allowance <= 0) {
			reading->lost[LOSS_RATE] += thread_ring_skip(ring);
			return;
		}

		uint32_t slots = read_record(ring, reading, head - ring->cursor);
		if (!slots)
			return;
		ring->cursor += slots;
		reading->allowance -= slots;
	}
}
