#include "ring/ring.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define CACHE_LINE 64U
#define SEALS (F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_FUTURE_WRITE | F_SEAL_SEAL)

static uint64_t slots_offset(const struct ring *ring)
{
	uint64_t end = sizeof(struct ring_header) + (uint64_t)ring->description_bytes;

	return (end + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
}

/* The size of the file that the geometry needs, or 0 if the geometry is unusable. */
static size_t file_bytes(const struct ring *ring)
{
	uint64_t words = (uint64_t)ring->slot_words * ring->slot_count;
	uint64_t bytes = slots_offset(ring) + words * sizeof(uint64_t);

	if (ring->slot_count < 2 || (ring->slot_count & (ring->slot_count - 1)) || !words ||
	    words > RING_MAX_BYTES || bytes > RING_MAX_BYTES)
		return 0;
	return (size_t)bytes;
}

static bool map_file(struct ring *ring, int fd, int protection)
{
	char *base = mmap(nullptr, file_bytes(ring), protection, MAP_SHARED, fd, 0);

	if (base == MAP_FAILED)
		return false;
	ring->map_bytes = file_bytes(ring);
	ring->header = (struct ring_header *)base;
	ring->description = ring->header + 1;
	ring->slots = (uint64_t *)(base + slots_offset(ring));
	return true;
}

int ring_create(struct ring *ring, uint32_t slot_words, uint32_t slot_count,
		const void *description, uint32_t description_bytes)
{
	*ring = (struct ring){ .description_bytes = description_bytes,
			       .slot_words = slot_words,
			       .slot_count = slot_count };
	if (!file_bytes(ring))
		return -EINVAL;

	int fd = memfd_create("gpuring", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (fd < 0)
		return -errno;
	if (ftruncate(fd, (off_t)file_bytes(ring)) || !map_file(ring, fd, PROT_READ | PROT_WRITE) ||
	    fcntl(fd, F_ADD_SEALS, SEALS) || fchmod(fd, S_IRUSR)) {
		int error = -errno;

		ring_unmap(ring);
		close(fd);
		return error;
	}
	*ring->header = (struct ring_header){ .magic = RING_MAGIC,
					      .version = RING_VERSION,
					      .description_bytes = description_bytes,
					      .slot_words = slot_words,
					      .slot_count = slot_count };
	if (description_bytes)
		memcpy(ring->header + 1, description, description_bytes);
	return fd;
}

int ring_map(struct ring *ring, int fd)
{
	struct ring_header header;
	struct stat status;
	int seals = fcntl(fd, F_GET_SEALS);

	*ring = (struct ring){};
	if (seals < 0 || (seals & SEALS) != SEALS || fstat(fd, &status) ||
	    pread(fd, &header, sizeof(header), 0) != (ssize_t)sizeof(header) ||
	    header.magic != RING_MAGIC || header.version != RING_VERSION)
		return -EPROTO;

	ring->description_bytes = header.description_bytes;
	ring->slot_words = header.slot_words;
	ring->slot_count = header.slot_count;
	if (!file_bytes(ring) || (off_t)file_bytes(ring) != status.st_size)
		return -EPROTO;
	return map_file(ring, fd, PROT_READ) ? 0 : -errno;
}

void ring_touch(const struct ring *ring)
{
	size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);

	for (size_t at = 0; at < ring->map_bytes; at += page_bytes)
		(void)((volatile const char *)ring->header)[at];
}

void ring_unmap(struct ring *ring)
{
	if (ring->header)
		munmap(ring->header, ring->map_bytes);
	*ring = (struct ring){};
}
