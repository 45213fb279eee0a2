/* Applications that misbehave, each beside one that does not. */
#include "base/array.h"
#include "base/clock.h"
#include "base/socket.h"
#include "exporter/collector/collector.h"
#include "ring/slots.h"
#include "tests/trace/capture.h"
#include "tests/trace/fake_gpu.h"
#include "tests/trace/lingering.h"
#include "tests/unit.h"
#include "trace/wire.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define GPURING_TRACE_VARIABLE "TEST_TRACEPOINTS"
GPURING_TRACEPOINT(mark, 0, nullptr, (UINT, n));

#define BYSTANDER_MARKS 200
#define FLOOD_MARKS 2'000'000
#define LINGERING_ROUNDS 30 /* for more descriptors than are closed at a time */
#define STALL_S 30

static struct gpuring_trace_queue *queue;

static void emit_stamped(uint64_t first, uint64_t count, uint64_t ticks)
{
	struct gpuring_trace_batch *batch;
	struct fake_commands commands;

	commands.count = 0;
	gpuring_trace_batch_open(queue, &batch);
	for (uint64_t n = first; n < first + count; n++)
		trace_mark(batch, &commands, n);
	fake_gpu_run(&commands, ticks);
	gpuring_trace_queue_submit(queue, batch, 0, nullptr);
	gpuring_trace_queue_process(queue);
	gpuring_trace_batch_close(batch);
}

static void emit(uint64_t first, uint64_t count)
{
	emit_stamped(first, count, boottime_ns());
}

static pid_t start(void (*application)(void))
{
	struct gpuring_trace_queue_options options = fake_gpu_describe();
	pid_t child = fork();

	if (child)
		return child;
	gpuring_trace_queue_open(&options, &queue);
	application();
	_exit(0);
}

static void wait_for(pid_t child)
{
	while (waitpid(child, nullptr, WNOHANG) == 0)
		capture_step();
	capture_drain(true);
}

static size_t count_marks(pid_t pid)
{
	size_t count = 0;

	for (size_t i = 0; i < MIN(capture.count, CAPTURE_MAX_EVENTS); i++)
		if (capture.events[i].event.pid == pid)
			assert_int_equal(captured_number(&capture.events[i], "n"), count++);
	return count;
}

static void behave(void)
{
	for (uint64_t n = 0; n < BYSTANDER_MARKS; n += 10) {
		emit(n, 10);
		usleep(1000);
	}
}

/* Returns the offender's pid, having checked that the bystander lost nothing. */
static pid_t run_beside_bystander(void (*offender)(void))
{
	pid_t bystander = start(behave);
	pid_t child = start(offender);

	wait_for(bystander);
	wait_for(child);
	assert_int_equal(capture_count_of(bystander), BYSTANDER_MARKS);
	return child;
}

static void crash(void)
{
	emit(0, 100);
	raise(SIGKILL);
}

static void a_crash_loses_nothing_that_was_written(void **)
{
	assert_int_equal(count_marks(run_beside_bystander(crash)), 100);
	assert_int_equal(capture_lost(nullptr), 0);
}

static void fork_midway(void)
{
	emit(0, 10);

	pid_t child = fork();
	if (!child) {
		emit(0, 7);
		return;
	}
	emit(10, 10);
	waitpid(child, nullptr, 0);
	emit(20, 10);
}

static void a_forked_child_reports_under_its_own_pid(void **)
{
	assert_int_equal(count_marks(run_beside_bystander(fork_midway)), 30);
	assert_int_equal(capture.count, BYSTANDER_MARKS + 30 + 7);
	assert_int_equal(capture_lost(nullptr), 0);
}

static void reuse_every_descriptor(void)
{
	int pair[2];

	emit(0, 10);
	socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, pair);
	for (int fd = STDERR_FILENO + 1; fd < pair[0]; fd++)
		dup2(pair[0], fd);
	for (int i = 0; i < 5; i++)
		emit(0, 1000); /* enough to want to wake the collector */
	if (recv(pair[1], &(char){}, 1, 0) >= 0)
		_exit(1);
}

static void a_descriptor_that_the_application_took_over_is_left_alone(void **)
{
	int status;

	waitpid(start(reuse_every_descriptor), &status, 0);
	assert_int_equal(status, 0);
}

static void flood(void)
{
	for (uint64_t n = 0; n < FLOOD_MARKS; n += 1000)
		emit(n, 1000);
}

static void a_flood_is_cut_and_every_event_is_accounted_for(void **)
{
	uint64_t start_ns = boottime_ns();
	uint64_t delivered = capture_count_of(run_beside_bystander(flood));
	uint64_t elapsed_ms = (boottime_ns() - start_ns) / NS_PER_MS;

	assert_int_equal(delivered + capture_lost("ring-overrun") + capture_lost("rate-limit"),
			 FLOOD_MARKS);
	/* The stated burst and rate, and a tick's worth for each of the last drains. */
	assert_in_range(delivered, 1, 32768 + 200 * elapsed_ms + 3 * 10000);
}

static struct ring find_own_ring(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[256] = "";
	char *end;

	while (fgets(line, sizeof(line), maps) &&
	       !(strstr(line, "rw-s") && strstr(line, "gpuring")))
		continue;
	fclose(maps);

	struct ring ring = {};
	sscanf(line, "%p-%p", (void **)&ring.header, (void **)&end);
	ring.map_bytes = (size_t)(end - (char *)ring.header);
	return ring;
}

static void scribble(void)
{
	emit(0, 1000);

	struct ring ring = find_own_ring();
	uint32_t *words = (uint32_t *)ring.header;
	uint32_t noise = 1;

	for (int round = 0; round < 40; round++) {
		emit(0, 1000);
		for (size_t i = 0; i < ring.map_bytes / sizeof(*words); i += 1 + noise % 7) {
			noise = noise * 1'664'525 + 1'013'904'223;
			words[i] = noise >> (noise >> 27);
		}
		usleep(3000);
	}
}

static void scribbling_over_a_ring_is_counted(void **)
{
	run_beside_bystander(scribble);
	assert_true(capture_lost("malformed") + capture_lost("ring-overrun") > 0);
}

static void lie_about_time(void)
{
	emit_stamped(0, 3, UINT64_C(1) << 63);
	emit_stamped(0, 2, 1);
}

static void times_outside_the_recording_are_refused(void **)
{
	assert_int_equal(count_marks(run_beside_bystander(lie_about_time)), 0);
	assert_int_equal(capture_lost("bad-timestamp"), 5);
}

static void send_ring(int socket, int fd)
{
	socket_send(socket, &(char){ WIRE_RING }, 1, &(struct socket_fds){ { fd }, 1 });
}

static void send_rubbish(void)
{
	int socket = socket_connect(getenv(COLLECTOR_VARIABLE), SOCK_SEQPACKET);
	struct wire_thread thread = { .version = WIRE_VERSION };
	struct ring ring;

	send_ring(socket, memfd_create("unsealed", 0));
	send_ring(socket, ring_create(&ring, 2, 4, &thread, sizeof(thread)));
	socket_send(socket, "a long message", 14, nullptr);
}

static void wrong_rings_and_messages_are_refused(void **)
{
	run_beside_bystander(send_rubbish);
	assert_int_equal(capture_lost("malformed"), 3);
}

/* Connects, sends `before` and then `message` with lingering sockets, and keeps no copy of them. */
static void leave_lingering_sockets(int listener, const char *before, char message, size_t count)
{
	int socket = socket_connect(getenv(COLLECTOR_VARIABLE), SOCK_SEQPACKET);
	struct socket_fds fds = {};

	while (fds.count < count)
		fds.fds[fds.count++] = lingering_connect(listener);
	if (before)
		socket_send(socket, before, strlen(before), nullptr);
	assert_int_equal(socket_send(socket, &message, sizeof(message), &fds), 0);
	socket_fds_close(&fds);
	close(socket);
}

static nlink_t count_own_threads(void)
{
	struct stat tasks;

	assert_int_equal(stat("/proc/self/task", &tasks), 0);
	return tasks.st_nlink - 2;
}

static void descriptors_whose_close_blocks_hold_up_nobody(void **)
{
	int listener = lingering_listen();

	alarm(STALL_S);
	for (int round = 0; round < LINGERING_ROUNDS; round++) {
		leave_lingering_sockets(listener, nullptr, WIRE_RING, 1);
		leave_lingering_sockets(listener, nullptr, WIRE_RING, 2);
		leave_lingering_sockets(listener, nullptr, WIRE_WAKE, 1);
		leave_lingering_sockets(listener, "?", WIRE_RING, 1);
	}
	while (capture_lost("malformed") < 4 * (uint64_t)LINGERING_ROUNDS)
		capture_step();
	while (count_own_threads() > 1)
		capture_step();
	wait_for(start(behave));
	assert_int_equal(capture.count, BYSTANDER_MARKS);

	/* One that was never accepted is closed with the collector. */
	leave_lingering_sockets(listener, nullptr, WIRE_RING, 1);
	capture_close();
	capture_open_collector();
	alarm(0);
	close(listener);
}

static void *emit_in_thread(void *first)
{
	emit(*(uint64_t *)first, 1);
	return nullptr;
}

static void start_many_threads(void)
{
	for (uint64_t n = 0; n < 150; n++) {
		pthread_t thread;

		pthread_create(&thread, nullptr, emit_in_thread, &n);
		pthread_join(thread, nullptr);
	}
}

static void the_rings_of_ended_threads_make_room_for_new_ones(void **)
{
	assert_int_equal(capture_count_of(run_beside_bystander(start_many_threads)), 150);
	assert_int_equal(capture_lost(nullptr), 0);
}

static void connections_beyond_the_limit_are_refused(void **)
{
	int sockets[130];

	for (size_t i = 0; i < ARRAY_SIZE(sockets); i++)
		sockets[i] = socket_connect(getenv(COLLECTOR_VARIABLE), SOCK_SEQPACKET);
	capture_drain(true);
	assert_int_equal(capture_lost("too-many-applications"), 2);
	for (size_t i = 0; i < ARRAY_SIZE(sockets); i++)
		close(sockets[i]);
}

static void rings_beyond_the_limits_are_refused(void **)
{
	struct wire_thread thread = { .version = WIRE_VERSION };
	struct ring ring;
	int fd = ring_create(&ring, WIRE_SLOT_WORDS, WIRE_SLOT_COUNT, &thread, sizeof(thread));
	int sockets[5];

	for (size_t i = 0; i < ARRAY_SIZE(sockets); i++) {
		sockets[i] = socket_connect(getenv(COLLECTOR_VARIABLE), SOCK_SEQPACKET);
		for (int n = 0; n < 65; n++)
			send_ring(sockets[i], fd);
		capture_drain(true);
		assert_int_equal(capture_lost("too-many-threads"), i < 4 ? i + 1 : 5 * 65 - 256);
	}
	for (size_t i = 0; i < ARRAY_SIZE(sockets); i++)
		close(sockets[i]);
	close(fd);
	ring_unmap(&ring);
}

static void a_collector_with_nothing_to_do_stops_waking(void **)
{
	wait_for(start(behave));
	while (poll(&(struct pollfd){ capture.source->fd, POLLIN, 0 }, 1, 200))
		capture_step();
	assert_int_equal(capture.count, BYSTANDER_MARKS);
}

static int set_up(void **)
{
	capture_open_collector();
	return 0;
}

static int tear_down(void **)
{
	capture_close();
	return 0;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_crash_loses_nothing_that_was_written),
		TEST(a_forked_child_reports_under_its_own_pid),
		TEST(a_descriptor_that_the_application_took_over_is_left_alone),
		TEST(a_flood_is_cut_and_every_event_is_accounted_for),
		TEST(scribbling_over_a_ring_is_counted),
		TEST(times_outside_the_recording_are_refused),
		TEST(wrong_rings_and_messages_are_refused),
		TEST(descriptors_whose_close_blocks_hold_up_nobody),
		TEST(the_rings_of_ended_threads_make_room_for_new_ones),
		TEST(connections_beyond_the_limit_are_refused),
		TEST(rings_beyond_the_limits_are_refused),
		TEST(a_collector_with_nothing_to_do_stops_waking),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
