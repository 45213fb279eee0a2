/*
 * The memory shared with traced, and writers that fill it with packets. Each page is one chunk. A
 * packet is whole before it is written, so nothing ever needs patching.
 */
#pragma once

#include "exporter/perfetto/writer.h"
#include "exporter/traced/port.h"

#define CHUNKS_MAX_WRITER_ID 1023

/* Starts zeroed. */
struct shared_memory {
	uint8_t *pages;
	size_t page_bytes;
	size_t page_count;
	size_t next_page;     /* where to look for a free one */
	struct buffer filled; /* a ChunkToMove for each chunk that traced has yet to be told of */
};

/* Returns -EPROTO for sizes that the protocol does not allow. */
int shared_memory_map(struct shared_memory *memory, int fd, uint64_t page_bytes);
void shared_memory_unmap(struct shared_memory *memory);

/* Hands the filled chunks to traced. A `flush_id` other than 0 also answers that flush. */
void shared_memory_commit(struct shared_memory *memory, struct port *port, uint64_t flush_id);

/* It loses no packet: what finds no free chunk waits in the backlog, which its user keeps short. */
struct chunk_writer {
	struct packet_target target;
	struct shared_memory *memory;
	uint16_t writer_id;
	uint32_t target_buffer;
	uint32_t chunk_count;
	uint8_t *page; /* being written, or NULL */
	size_t used_bytes;
	uint16_t fragments_and_flags;
	bool inside_packet;    /* the last chunk ended part-way through one */
	struct buffer backlog; /* each packet's length as a size_t, then its bytes */
};

void chunk_writer_init(struct chunk_writer *writer, struct shared_memory *memory,
		       uint16_t writer_id, uint32_t target_buffer);
void chunk_writer_free(struct chunk_writer *writer);

static inline bool chunk_writer_is_blocked(const struct chunk_writer *writer)
{
	return writer->backlog.bytes;
}

/* Moves as much of the backlog as now fits. */
void chunk_writer_retry(struct chunk_writer *writer);

/* Counts the chunk being written as filled, so that the next commit includes it. */
void chunk_writer_end_chunk(struct chunk_writer *writer);
