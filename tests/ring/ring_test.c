/* The shared file: what a reader cannot do to it, and what it refuses to map. */
#include "ring/slots.h"
#include "tests/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define ALL_SEALS (F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_FUTURE_WRITE | F_SEAL_SEAL)

static void a_reader_sees_what_the_writer_published(void **)
{
	struct ring writer, reader;
	int fd = ring_create(&writer, 3, 4, "hello", 6);

	assert_int_equal(ring_map(&reader, fd), 0);
	assert_string_equal(reader.description, "hello");
	for (uint32_t n = 0; n < 6; n++) {
		slots_store(slots_begin(&writer, n) + 2, UINT64_C(0x100000000) * n + 7);
		slots_publish(&writer, n);
	}
	assert_int_equal(slots_head(&reader), 6);
	assert_int_equal(slots_load(slots_at(&reader, 5) + 2), UINT64_C(0x500000007));
	assert_true(slots_intact(&reader, 3));
	assert_false(slots_intact(&reader, 2)); /* the writer may be in it */
	ring_unmap(&reader);
	ring_unmap(&writer);
	close(fd);
}

static void a_reader_cannot_change_the_ring(void **)
{
	struct ring writer, reader;
	int fd = ring_create(&writer, 1, 1024, nullptr, 0);

	assert_int_equal(ring_map(&reader, fd), 0);
	assert_ptr_equal(mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0), MAP_FAILED);
	assert_int_equal(mprotect(reader.header, 1, PROT_READ | PROT_WRITE), -1);
	assert_int_equal(pwrite(fd, "x", 1, 0), -1);
	assert_int_equal(ftruncate(fd, 1), -1);
	assert_int_equal(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, 4096), -1);
	ring_unmap(&reader);
	ring_unmap(&writer);
	close(fd);
}

static int map_handmade(uint32_t version, uint32_t slot_words, uint32_t slot_count, off_t bytes,
			int seals)
{
	struct ring ring;
	struct ring_header header = { .magic = RING_MAGIC,
				      .version = version,
				      .slot_words = slot_words,
				      .slot_count = slot_count };
	int fd = memfd_create("test", MFD_ALLOW_SEALING);

	assert_int_equal(write(fd, &header, sizeof(header)), sizeof(header));
	assert_int_equal(ftruncate(fd, bytes), 0);
	assert_int_equal(fcntl(fd, F_ADD_SEALS, seals), 0);

	int result = ring_map(&ring, fd);
	ring_unmap(&ring);
	close(fd);
	return result;
}

static void only_a_sealed_ring_that_fits_its_file_is_mapped(void **)
{
	const off_t bytes = 128 + 2 * 4 * 8;

	assert_int_equal(map_handmade(1, 2, 4, bytes, ALL_SEALS), 0);
	assert_int_equal(map_handmade(1, 2, 4, bytes, ALL_SEALS & ~F_SEAL_SHRINK), -EPROTO);
	assert_int_equal(map_handmade(2, 2, 4, bytes, ALL_SEALS), -EPROTO);
	assert_int_equal(map_handmade(1, 2, 8, bytes, ALL_SEALS), -EPROTO);
	assert_int_equal(map_handmade(1, 1, 3, 128 + 3 * 8, ALL_SEALS), -EPROTO);
	assert_int_equal(map_handmade(1, 0, 4, 128, ALL_SEALS), -EPROTO);
	assert_int_equal(map_handmade(1, 1U << 30, 1U << 31, 128, ALL_SEALS), -EPROTO);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_reader_sees_what_the_writer_published),
		cmocka_unit_test(a_reader_cannot_change_the_ring),
		cmocka_unit_test(only_a_sealed_ring_that_fits_its_file_is_mapped),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
