/* A ring of fixed-size slots in a sealed memfd: one writer, and readers who cannot touch it. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#define RING_MAGIC 0x474e5247 /* "GRNG" */
#define RING_VERSION 1
#define RING_MAX_BYTES (256U << 20)

/* The start of the file; the description follows it, then the slots. Equal on 32 and 64 bits. */
struct ring_header {
	uint32_t magic;
	uint32_t version;
	uint32_t description_bytes;
	uint32_t slot_words; /* 64-bit words */
	uint32_t slot_count; /* a power of two */
	uint32_t reserved[11];
	_Atomic uint32_t head; /* slots ever published, modulo 2^32; alone in its cache line */
	uint32_t padding[15];
};
static_assert(sizeof(struct ring_header) == 128);

/* One process's view. The geometry is a private copy, checked once against the file. */
struct ring {
	struct ring_header *header;
	const void *description;
	uint64_t *slots;
	size_t map_bytes;
	uint32_t description_bytes;
	uint32_t slot_words;
	uint32_t slot_count;
};

/* Creates, maps and seals a ring. Returns its descriptor, which the caller closes. */
int ring_create(struct ring *ring, uint32_t slot_words, uint32_t slot_count,
		const void *description, uint32_t description_bytes);

/* Maps a ring read-only. -EPROTO unless it is sealed and its geometry fits the file. */
int ring_map(struct ring *ring, int fd);

/* Faults every page in now, so that the first lap does not. */
void ring_touch(const struct ring *ring);

/* Accepts a zeroed ring, and leaves one. */
void ring_unmap(struct ring *ring);
