#include "exporter/traced/chunks.h"

#include "base/array.h"
#include "exporter/traced/ipc.pb.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define MIN_PAGE_BYTES 4096
#define MAX_PAGE_BYTES 32768
#define MAX_MEMORY_BYTES (32 * 1024 * 1024)

/* Values of a page's state word. traced turns it back to 0 once it has copied the chunk. */
#define PAGE_ONE_CHUNK (UINT32_C(1) << 28)
#define PAGE_BEING_WRITTEN (PAGE_ONE_CHUNK | 1)
#define PAGE_COMPLETE (PAGE_ONE_CHUNK | 3)

#define MAX_FRAGMENTS 1023
#define FLAG_CONTINUES_PREVIOUS (1U << 10)
#define FLAG_CONTINUES_IN_NEXT (1U << 11)
#define FRAGMENT_LENGTH_BYTES 3 /* a varint, padded */

/* A page's header, followed by that of its only chunk. */
struct page_header {
	_Atomic uint32_t state;
	uint32_t reserved;
	uint32_t chunk_id;
	uint16_t writer_id;
	uint16_t fragments_and_flags;
};

static struct page_header *header_of(void *page)
{
	return page;
}

int shared_memory_map(struct shared_memory *memory, int fd, uint64_t page_bytes)
{
	struct stat status;

	if (memory->pages || fstat(fd, &status) || page_bytes < MIN_PAGE_BYTES ||
	    page_bytes > MAX_PAGE_BYTES || page_bytes % MIN_PAGE_BYTES ||
	    status.st_size < (off_t)page_bytes || status.st_size > MAX_MEMORY_BYTES)
		return -EPROTO;

	size_t page_count = (size_t)status.st_size / (size_t)page_bytes;
	void *pages = mmap(nullptr, page_count * (size_t)page_bytes, PROT_READ | PROT_WRITE,
			   MAP_SHARED, fd, 0);
	if (pages == MAP_FAILED)
		return -errno;
	*memory = (struct shared_memory){ .pages = pages,
					  .page_bytes = (size_t)page_bytes,
					  .page_count = page_count };
	return 0;
}

void shared_memory_unmap(struct shared_memory *memory)
{
	if (memory->pages)
		munmap(memory->pages, memory->page_count * memory->page_bytes);
	buffer_free(&memory->filled);
	*memory = (struct shared_memory){};
}

void shared_memory_commit(struct shared_memory *memory, struct port *port, uint64_t flush_id)
{
	CommitData request = {
		.chunks_to_move = (void *)memory->filled.data,
		.chunks_to_move_count = (pb_size_t)(memory->filled.bytes / sizeof(ChunkToMove)),
		.has_flush_request_id = flush_id,
		.flush_request_id = flush_id,
	};

	if (request.chunks_to_move_count || flush_id)
		port_call(port, METHOD_COMMIT, CommitData_fields, &request);
	memory->filled.bytes = 0;
	memory->next_page = 0;
}

static uint8_t *take_free_page(struct shared_memory *memory)
{
	while (memory->next_page < memory->page_count) {
		uint8_t *page = memory->pages + memory->next_page++ * memory->page_bytes;
		uint32_t unused = 0;

		/* Pairs with traced's release of the page, after it has copied the chunk. */
		if (atomic_compare_exchange_strong_explicit(
			    &header_of(page)->state, &unused, PAGE_BEING_WRITTEN,
			    memory_order_acquire, memory_order_relaxed))
			return page;
	}
	return nullptr;
}

static bool begin_chunk(struct chunk_writer *writer)
{
	writer->page = take_free_page(writer->memory);
	writer->used_bytes = sizeof(struct page_header);
	writer->fragments_and_flags = writer->inside_packet ? FLAG_CONTINUES_PREVIOUS : 0;
	return writer->page;
}

void chunk_writer_end_chunk(struct chunk_writer *writer)
{
	struct shared_memory *memory = writer->memory;
	struct page_header *header = header_of(writer->page);

	if (!header)
		return;

	ChunkToMove move = {
		.page = (uint32_t)((size_t)(writer->page - memory->pages) / memory->page_bytes),
		.target_buffer = writer->target_buffer,
	};

	header->chunk_id = writer->chunk_count++;
	header->writer_id = writer->writer_id;
	header->fragments_and_flags =
		writer->fragments_and_flags | (writer->inside_packet ? FLAG_CONTINUES_IN_NEXT : 0);
	/* Pairs with traced's acquisition of the chunk for reading. */
	atomic_store_explicit(&header->state, PAGE_COMPLETE, memory_order_release);
	buffer_append(&memory->filled, &move, sizeof(move));
	writer->page = nullptr;
}

/* Writes a packet or the rest of one, and returns how much of it found room. */
static size_t write_fragments(struct chunk_writer *writer, const uint8_t *data, size_t bytes)
{
	size_t last_start = writer->memory->page_bytes - FRAGMENT_LENGTH_BYTES;
	size_t written = 0;

	while (written < bytes && (writer->page || begin_chunk(writer))) {
		uint8_t *out = writer->page + writer->used_bytes;
		size_t length = MIN(bytes - written, last_start - writer->used_bytes);

		out[0] = (uint8_t)(length | 0x80);
		out[1] = (uint8_t)(length >> 7 | 0x80);
		out[2] = (uint8_t)(length >> 14);
		memcpy(out + FRAGMENT_LENGTH_BYTES, data + written, length);
		written += length;
		writer->inside_packet = written < bytes;
		writer->used_bytes += FRAGMENT_LENGTH_BYTES + length;
		if ((++writer->fragments_and_flags & MAX_FRAGMENTS) == MAX_FRAGMENTS ||
		    writer->used_bytes >= last_start)
			chunk_writer_end_chunk(writer);
	}
	return written;
}

static void write_packet(struct packet_target *target, const uint8_t *packet, size_t bytes)
{
	struct chunk_writer *writer = CONTAINER_OF(target, struct chunk_writer, target);
	size_t written =
		chunk_writer_is_blocked(writer) ? 0 : write_fragments(writer, packet, bytes);
	size_t left = bytes - written;

	if (left && buffer_reserve(&writer->backlog, sizeof(left) + left)) {
		buffer_append(&writer->backlog, &left, sizeof(left));
		buffer_append(&writer->backlog, packet + written, left);
	}
}

void chunk_writer_retry(struct chunk_writer *writer)
{
	size_t done = 0;

	while (done < writer->backlog.bytes) {
		uint8_t *entry = writer->backlog.data + done;
		size_t left;

		memcpy(&left, entry, sizeof(left));

		size_t written = write_fragments(writer, entry + sizeof(left), left);
		left -= written;
		done += written;
		if (left) {
			memcpy(entry + written, &left, sizeof(left));
			break;
		}
		done += sizeof(left);
	}
	buffer_consume(&writer->backlog, done);
	buffer_trim(&writer->backlog);
}

void chunk_writer_init(struct chunk_writer *writer, struct shared_memory *memory,
		       uint16_t writer_id, uint32_t target_buffer)
{
	*writer = (struct chunk_writer){
		.target = { .write = write_packet, .sequence_id = writer_id, .live = true },
		.memory = memory,
		.writer_id = writer_id,
		.target_buffer = target_buffer,
	};
}

void chunk_writer_free(struct chunk_writer *writer)
{
	buffer_free(&writer->backlog);
}
