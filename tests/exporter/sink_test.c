#include "exporter/sink.h"
#include "tests/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define RECORD_BYTES 1000
#define PATIENCE_MS 20000

/* `by_path` opens it as a file of the sink's own, else it stands in for standard output. */
static struct sink *open_on(int fd, bool by_path)
{
	int standard_output = dup(STDOUT_FILENO);
	struct sink *sink;
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	fflush(stdout);
	dup2(fd, STDOUT_FILENO);
	int error = sink_open(by_path ? path : "-", true, &sink);
	dup2(standard_output, STDOUT_FILENO);
	close(standard_output);
	assert_int_equal(error, 0);
	return sink;
}

static bool put_record(struct sink *sink, size_t number)
{
	char *out = sink_reserve(sink, RECORD_BYTES);

	if (out)
		sink_commit(sink,
			    (char *)memset(out, (int)(number % 251), RECORD_BYTES) + RECORD_BYTES);
	return out != nullptr;
}

/* Reads what is there now, and returns the offset after it. */
static size_t check_records(int fd, size_t offset)
{
	static unsigned char data[65536];
	ssize_t length;

	while ((length = read(fd, data, sizeof(data))) > 0)
		for (ssize_t i = 0; i < length; i++, offset++)
			if (data[i] != offset / RECORD_BYTES % 251)
				fail_msg("byte %zu is wrong", offset);
	return offset;
}

/* As a session does: the sink is only called when its descriptor asks for it. */
static int flush_when_asked(struct sink *sink, int timeout_ms)
{
	struct pollfd timer = { .fd = sink_get_fd(sink), .events = POLLIN };

	return poll(&timer, 1, timeout_ms) > 0 ? sink_flush(sink) : -ETIMEDOUT;
}

static void a_stalled_pipe_fills_the_backlog_and_loses_nothing(void **)
{
	size_t count = 0;
	int ends[2];

	assert_int_equal(pipe2(ends, O_NONBLOCK), 0);

	struct sink *sink = open_on(ends[1], false);
	while (!sink_is_full(sink)) {
		assert_true(put_record(sink, count++));
		assert_int_equal(sink_flush(sink), 0);
	}
	assert_in_range(count * RECORD_BYTES, SINK_BACKLOG_BYTES, SINK_BACKLOG_BYTES + (2U << 20));
	assert_false(sink_drain(sink, 0));

	for (size_t offset = 0; offset < count * RECORD_BYTES;
	     offset = check_records(ends[0], offset)) {
		struct pollfd inputs[] = { { .fd = ends[0], .events = POLLIN },
					   { .fd = sink_get_fd(sink), .events = POLLIN } };

		assert_true(poll(inputs, 2, PATIENCE_MS) > 0);
		if (inputs[1].revents)
			assert_int_equal(sink_flush(sink), 0);
	}
	assert_true(sink_drain(sink, PATIENCE_MS));
	assert_false(sink_is_full(sink));
	assert_int_equal(sink_close(sink), 0);
	close(ends[0]);
	close(ends[1]);
}

static void more_than_the_backlog_at_once_waits_and_loses_nothing(void **)
{
	const size_t count = 2 * SINK_BACKLOG_BYTES / RECORD_BYTES;
	int fd = memfd_create("file", 0);
	struct sink *sink = open_on(fd, true);

	for (size_t i = 0; i < count; i++)
		assert_true(put_record(sink, i));
	assert_int_equal(sink_close(sink), 0);
	assert_int_equal(check_records(fd, 0), count * RECORD_BYTES);
	close(fd);
}

static void a_lone_record_reaches_a_file_unprompted(void **)
{
	int fd = memfd_create("file", 0);
	struct sink *sink = open_on(fd, true);

	assert_true(put_record(sink, 0));
	assert_int_equal(sink_flush(sink), 0);
	while (lseek(fd, 0, SEEK_END) < RECORD_BYTES)
		assert_int_equal(flush_when_asked(sink, PATIENCE_MS), 0);
	assert_int_equal(sink_close(sink), 0);
	close(fd);
}

static void a_size_limit_leaves_every_whole_record(void **)
{
	const size_t fitting = 150;
	struct rlimit before;

	getrlimit(RLIMIT_FSIZE, &before);
	for (int by_path = 0; by_path < 2; by_path++) {
		int fd = memfd_create("file", 0);
		struct sink *sink = open_on(fd, by_path);

		setrlimit(RLIMIT_FSIZE,
			  &(struct rlimit){ fitting * RECORD_BYTES + 1, before.rlim_max });
		for (size_t i = 0; i < 2 * fitting && put_record(sink, i); i++)
			sink_flush(sink);
		int error = sink_close(sink);
		setrlimit(RLIMIT_FSIZE, &before);

		assert_int_equal(error, -EFBIG);
		lseek(fd, 0, SEEK_SET);
		assert_int_equal(check_records(fd, 0), fitting * RECORD_BYTES);
		close(fd);
	}
}

static void a_closed_pipe_is_noticed_unprompted(void **)
{
	int ends[2];

	assert_int_equal(pipe(ends), 0);

	struct sink *sink = open_on(ends[1], false);
	close(ends[0]);
	close(ends[1]);
	assert_true(put_record(sink, 0));

	int error = sink_flush(sink);
	while (!error)
		error = flush_when_asked(sink, PATIENCE_MS);
	assert_int_equal(error, -EPIPE);
	assert_null(sink_reserve(sink, 1));
	assert_int_equal(sink_close(sink), -EPIPE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stalled_pipe_fills_the_backlog_and_loses_nothing),
		cmocka_unit_test(more_than_the_backlog_at_once_waits_and_loses_nothing),
		cmocka_unit_test(a_lone_record_reaches_a_file_unprompted),
		cmocka_unit_test(a_size_limit_leaves_every_whole_record),
		cmocka_unit_test(a_closed_pipe_is_noticed_unprompted),
	};

	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
