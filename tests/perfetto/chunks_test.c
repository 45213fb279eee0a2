/* Packets of any size cross a shared memory of any size whole and in order. */
#include "base/array.h"
#include "exporter/traced/chunks.h"
#include "exporter/traced/ipc.pb.h"
#include "tests/unit.h"

#include <errno.h>
#include <pb_decode.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define WRITER_ID 1023
#define LARGEST_PACKET_BYTES 70000

/* traced's side, written from the layout's offsets. */
struct service {
	uint32_t chunk_count;
	bool inside_packet;
	struct buffer packets; /* each followed by 0xff, which none of them holds */
};

static uint32_t number_at(const uint8_t *page, size_t offset, size_t bytes)
{
	uint32_t number = 0;

	memcpy(&number, page + offset, bytes);
	return number;
}

static void read_chunk(struct service *service, uint8_t *page, size_t page_bytes)
{
	uint32_t fragment_count = number_at(page, 14, 2) & 0x3ff;
	uint32_t flags = number_at(page, 14, 2) >> 10;
	pb_istream_t payload = pb_istream_from_buffer(page + 16, page_bytes - 16);

	assert_int_equal(number_at(page, 0, 4), 0x10000003);
	assert_int_equal(number_at(page, 8, 4), service->chunk_count++);
	assert_int_equal(number_at(page, 12, 2), WRITER_ID);
	assert_int_equal(flags & ~2U, service->inside_packet);
	service->inside_packet = flags & 2;
	while (fragment_count--) {
		uint64_t length;

		assert_true(pb_decode_varint(&payload, &length));
		assert_true(pb_read(&payload, buffer_reserve(&service->packets, length), length));
		service->packets.bytes += length;
		if (fragment_count || !service->inside_packet)
			buffer_append(&service->packets, "\xff", 1);
	}
	memset(page, 0, 16);
}

static void take_chunks(struct service *service, struct shared_memory *memory)
{
	const ChunkToMove *moves = (const void *)memory->filled.data;
	struct port port = PORT_CLOSED;

	for (size_t i = 0; i < memory->filled.bytes / sizeof(*moves); i++)
		read_chunk(service, memory->pages + moves[i].page * memory->page_bytes,
			   memory->page_bytes);
	shared_memory_commit(memory, &port, 0);
}

static int map_memory(struct shared_memory *memory, size_t page_bytes, size_t bytes)
{
	int fd = memfd_create("chunks", MFD_CLOEXEC);

	assert_int_equal(ftruncate(fd, (off_t)bytes), 0);
	*memory = (struct shared_memory){};

	int result = shared_memory_map(memory, fd, page_bytes);
	close(fd);
	return result;
}

static void check_crossing(size_t page_bytes, size_t page_count, size_t max_packet_bytes,
			   size_t packet_count)
{
	static uint8_t packet[LARGEST_PACKET_BYTES];
	struct shared_memory memory;
	struct chunk_writer writer;
	struct service service = {};
	struct buffer sent = {};

	assert_int_equal(map_memory(&memory, page_bytes, page_bytes * page_count), 0);
	chunk_writer_init(&writer, &memory, WRITER_ID, 1);
	for (size_t i = 0; i < packet_count; i++) {
		size_t bytes = 1 + i * 7919 % max_packet_bytes;

		for (size_t j = 0; j < bytes; j++)
			packet[j] = (uint8_t)((i + j) % 251);
		writer.target.write(&writer.target, packet, bytes);
		buffer_append(&sent, packet, bytes);
		buffer_append(&sent, "\xff", 1);
		if (i % 5 == 0) {
			take_chunks(&service, &memory);
			chunk_writer_retry(&writer);
		}
	}
	do {
		chunk_writer_retry(&writer);
		chunk_writer_end_chunk(&writer);
		take_chunks(&service, &memory);
	} while (chunk_writer_is_blocked(&writer));
	assert_int_equal(service.packets.bytes, sent.bytes);
	assert_memory_equal(service.packets.data, sent.data, sent.bytes);
	buffer_free(&sent);
	buffer_free(&service.packets);
	chunk_writer_free(&writer);
	shared_memory_unmap(&memory);
}

static void packets_end_at_every_offset(void **)
{
	check_crossing(4096, 16, 97, 100000);
}

static void a_chunk_holds_no_more_fragments_than_it_can_count(void **)
{
	check_crossing(32768, 4, 2, 5000);
}

static void packets_larger_than_the_whole_memory_wait_their_turn(void **)
{
	check_crossing(4096, 1, LARGEST_PACKET_BYTES, 30);
	check_crossing(32768, 2, LARGEST_PACKET_BYTES, 30);
}

static void impossible_sizes_are_refused(void **)
{
	struct shared_memory memory;

	assert_int_equal(map_memory(&memory, 0, 4096), -EPROTO);
	assert_int_equal(map_memory(&memory, 5000, 50000), -EPROTO);
	assert_int_equal(map_memory(&memory, 65536, 65536), -EPROTO);
	assert_int_equal(map_memory(&memory, 8192, 4096), -EPROTO);
	assert_int_equal(map_memory(&memory, 4096, 64 << 20), -EPROTO);
	assert_int_equal(shared_memory_map(&memory, -1, 4096), -EPROTO);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(packets_end_at_every_offset),
		cmocka_unit_test(a_chunk_holds_no_more_fragments_than_it_can_count),
		cmocka_unit_test(packets_larger_than_the_whole_memory_wait_their_turn),
		cmocka_unit_test(impossible_sizes_are_refused),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
