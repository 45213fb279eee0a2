#include "trace/writer.h"

#include "base/clock.h"
#include "base/file.h"
#include "ring/slots.h"
#include "trace/process.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#define WAKE_SLOTS (WIRE_SLOT_COUNT / 4)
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

/* Where the next word of a record goes. */
struct pen {
	uint64_t *word;
	uint64_t *slot_end;
	struct wire_mark mark;
};

static _Thread_local struct writer thread_writer;
static pthread_key_t exit_key;
static int (*send_message)(enum wire_message message, int fd);

static inline void begin_slot(struct writer *writer, struct pen *pen)
{
	uint64_t *slot = slots_begin(&writer->ring, writer->head);

	slots_store(slot, wire_mark_pack(pen->mark));
	pen->mark.part++;
	pen->word = slot + 1;
	pen->slot_end = slot + WIRE_SLOT_WORDS;
}

static inline void end_slot(struct writer *writer)
{
	slots_publish(&writer->ring, writer->head++);
}

static inline void write_piece(struct writer *writer, struct pen *pen, struct record_piece piece)
{
	for (size_t i = 0; i < piece.words; i++) {
		uint64_t word;

		if (pen->word == pen->slot_end) {
			end_slot(writer);
			begin_slot(writer, pen);
		}
		memcpy(&word, (const char *)piece.data + i * sizeof(word), sizeof(word));
		slots_store(pen->word++, word);
	}
}

static inline void write_record(struct writer *writer, const struct record *record)
{
	struct record_piece head = { &record->head, RECORD_WORDS(sizeof(record->head)) };
	size_t words = head.words + record->track.words;

	for (size_t i = 0; i < RECORD_MAX_GROUPS; i++)
		words += record->groups[i].names.words + record->groups[i].values.words;

	struct pen pen = { .mark = { .sequence = writer->sequence++, .words = (uint16_t)words } };
	begin_slot(writer, &pen);
	write_piece(writer, &pen, head);
	write_piece(writer, &pen, record->track);
	for (size_t i = 0; i < RECORD_MAX_GROUPS; i++) {
		write_piece(writer, &pen, record->groups[i].names);
		write_piece(writer, &pen, record->groups[i].values);
	}
	end_slot(writer);
}

static void close_ring(void *argument)
{
	struct writer *writer = argument;

	if (writer->connection) {
		begin_slot(writer, &(struct pen){ .mark.sequence = writer->sequence });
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

__attribute__((noinline)) static bool open_ring(struct writer *writer, uint32_t connection)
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
	thread_writer = (struct writer){ 0 };
}
