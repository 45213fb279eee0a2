#include "trace/writer.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/file.h"
#include "ring/slots.h"
#include "trace/process.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#define WAKE_SLOTS (WIRE_SLOT_COUNT / 2)
#define PREFETCH_SLOTS 16
#define RETRY_NS (100 * NS_PER_MS)

struct writer {
	struct ring ring;
	uint32_t connection; /* whose ring it is; 0 without one */
	uint32_t head;
	uint32_t woke_at_head;
	uint32_t sequence;
	uint64_t dropped;
	uint64_t retry_at_ns;
};

static thread_local struct writer thread_writer;
static pthread_key_t exit_key;
static int (*send_message)(enum wire_message message, int fd);

/* Returns where the slot's share of the record goes. */
static inline uint64_t *begin_slot(struct writer *writer, struct wire_mark mark)
{
	/* With the geometry as constants, a slot's address takes no multiplication. */
	const struct ring ring = { .slots = writer->ring.slots,
				   .slot_words = WIRE_SLOT_WORDS,
				   .slot_count = WIRE_SLOT_COUNT };
	const uint64_t *ahead = slots_at(&ring, writer->head + PREFETCH_SLOTS);
	uint64_t *slot = slots_begin(&ring, writer->head);

	/* A lap ago the collector read these lines, so they are in its cache or in none. */
	__builtin_prefetch(ahead, 1);
	__builtin_prefetch(ahead + WIRE_SLOT_WORDS / 2, 1);
	slots_store(slot, wire_mark_pack(mark));
	return slot + 1;
}

static inline void end_slot(struct writer *writer)
{
	slots_publish(&writer->ring, writer->head++);
}

/* The piece fits a slot. Unrolled, because counting would cost more than copying. */
static inline uint64_t *write_piece(uint64_t *out, struct record_piece piece)
{
#pragma GCC unroll 16
	for (size_t i = 0; i < WIRE_SLOT_RECORD_WORDS; i++) {
		uint64_t word;

		if (i == piece.words)
			break;
		memcpy(&word, (const char *)piece.data + i * sizeof(word), sizeof(word));
		slots_store(out + i, word);
	}
	return out + piece.words;
}

[[gnu::noinline]]
static void write_long_record(struct writer *writer, const struct record *record,
			      struct wire_mark mark)
{
	uint64_t words[RECORD_MAX_WORDS];
	size_t count = record_join(record, words);

	for (size_t done = 0; done < count; done += WIRE_SLOT_RECORD_WORDS, mark.part++) {
		write_piece(begin_slot(writer, mark),
			    (struct record_piece){ words + done,
						   MIN(count - done, WIRE_SLOT_RECORD_WORDS) });
		end_slot(writer);
	}
}

static inline void write_record(struct writer *writer, const struct record *record)
{
	const struct record_group *groups = record->groups;
	struct record_piece head = { &record->head, RECORD_WORDS(sizeof(record->head)) };
	size_t words = head.words + record->track.words + groups[0].names.words +
		       groups[0].values.words + groups[1].names.words + groups[1].values.words;
	struct wire_mark mark = { .sequence = writer->sequence++, .words = (uint16_t)words };

	if (words > WIRE_SLOT_RECORD_WORDS) {
		write_long_record(writer, record, mark);
		return;
	}

	uint64_t *out = write_piece(write_piece(begin_slot(writer, mark), head), record->track);
	out = write_piece(write_piece(out, groups[0].names), groups[0].values);
	if (groups[1].names.words)
		write_piece(write_piece(out, groups[1].names), groups[1].values);
	end_slot(writer);
}

static void close_ring(void *argument)
{
	struct writer *writer = argument;

	if (writer->connection) {
		begin_slot(writer, (struct wire_mark){ .sequence = writer->sequence });
		end_slot(writer);
	}
	ring_unmap(&writer->ring);
	*writer = (struct writer){ .dropped = writer->dropped };
}

struct wire_thread writer_describe_thread(void)
{
	struct wire_thread thread = { .version = WIRE_VERSION, .tid = gettid() };

	file_read(thread.process, sizeof(thread.process), "/proc/self/comm");
	return thread;
}

static int share_ring(struct ring *ring)
{
	struct wire_thread thread = writer_describe_thread();
	int fd = ring_create(ring, WIRE_SLOT_WORDS, WIRE_SLOT_COUNT, &thread, sizeof(thread));

	if (fd < 0)
		return fd;
	madvise(ring->header, ring->map_bytes, MADV_DONTFORK);

	int error = send_message(WIRE_RING, fd);
	close(fd);
	return error;
}

[[gnu::noinline]]
static bool open_ring(struct writer *writer, uint32_t connection)
{
	if (boottime_ns() < writer->retry_at_ns)
		return false;
	close_ring(writer);
	if (share_ring(&writer->ring) < 0) {
		ring_unmap(&writer->ring);
		writer->retry_at_ns = boottime_ns() + RETRY_NS;
		return false;
	}
	pthread_setspecific(exit_key, writer);
	writer->connection = connection;

	uint64_t dropped = writer->dropped;
	writer->dropped = 0;
	process_emit_loss(RECORD_TEXT(""), LOSS("no-ring"), dropped);
	return writer->connection == connection;
}

void writer_set_up(int (*send)(enum wire_message message, int fd))
{
	send_message = send;
	pthread_key_create(&exit_key, close_ring);
}

void writer_put(uint32_t connection, const struct record *record)
{
	struct writer *writer = &thread_writer;

	/* Keeps the compiler from looking the thread's variable up again at each use. */
	__asm__("" : "+r"(writer));
	if (writer->connection != connection && !open_ring(writer, connection)) {
		writer->dropped++;
		return;
	}
	write_record(writer, record);
	if (writer->head - writer->woke_at_head >= WAKE_SLOTS) {
		writer->woke_at_head = writer->head;
		send_message(WIRE_WAKE, -1);
	}
}

void writer_forget(void)
{
	thread_writer = (struct writer){};
}
