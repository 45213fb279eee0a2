/*
 * Records queue in one buffer whose front is being written. It is mapped at full size but touched
 * only as far as the backlog reaches, so a stall costs memory only while it lasts.
 */
#include "exporter/sink.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "exporter/writer/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define BUFFER_BYTES (SINK_BACKLOG_BYTES + 2 * SINK_MAX_RECORD_BYTES)
#define BACKLOG_RECORDS ((size_t)1 << 18)
#define MAX_RECORDS (2 * BACKLOG_RECORDS)
#define RESIDENT_BYTES ((size_t)1 << 20) /* of the buffer, kept after a stall */
#define FILE_PIECE_BYTES ((size_t)64 << 10)
#define FILE_DELAY_NS (400 * NS_PER_MS)
#define RETRY_NS (10 * NS_PER_MS)
/* Counters reveal keystrokes, so a recording is not for everyone. */
#define FILE_MODE (S_IRUSR | S_IWUSR | S_IRGRP)

struct backlog {
	char data[BUFFER_BYTES];
	uint32_t ends[MAX_RECORDS]; /* of each record, to cut a file back to after a failure */
};

struct sink {
	struct backlog *backlog;
	size_t used;
	size_t record_count;
	size_t sending; /* whole records at the front; 0 while the writer is idle */
	size_t sent;	/* the part of those already written */
	size_t touched;
	struct async_writer *writer;
	uint64_t timer_ns; /* 0 while it is not set */
	int timer_fd;
	int fd;
	int error;
	bool file;
	bool own_file; /* made here, so that nobody else writes to it */
};

static int open_path(const char *path, bool overwrite)
{
	struct stat status;
	int flags = O_CREAT | (overwrite ? O_TRUNC : O_EXCL);

	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		flags = 0;
	return open(path, flags | O_WRONLY | O_NOCTTY | O_CLOEXEC, FILE_MODE);
}

static void free_sink(struct sink *sink)
{
	if (sink->writer)
		sink->writer->close(sink->writer);
	if (sink->backlog != MAP_FAILED)
		munmap(sink->backlog, sizeof(*sink->backlog));
	file_close(&sink->timer_fd);
	file_close(&sink->fd);
	free(sink);
}

static int set_up(struct sink *sink, const char *path, bool overwrite)
{
	bool standard = strcmp(path, "-") == 0;
	struct stat status;

	sink->backlog = mmap(nullptr, sizeof(*sink->backlog), PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (sink->backlog == MAP_FAILED)
		return -errno;
	madvise(sink->backlog, sizeof(*sink->backlog), MADV_NOHUGEPAGE);
	sink->timer_fd = timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC | TFD_NONBLOCK);
	if (sink->timer_fd < 0)
		return -errno;
	sink->fd = standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : open_path(path, overwrite);
	if (sink->fd < 0 || fstat(sink->fd, &status))
		return -errno;
	sink->file = S_ISREG(status.st_mode);
	sink->own_file = sink->file && !standard;
	return 0;
}

int sink_open(const char *path, bool overwrite, struct sink **result)
{
	struct sink *sink = malloc(sizeof(*sink));

	if (!sink)
		return -ENOMEM;
	*sink = (struct sink){ .fd = -1, .timer_fd = -1 };

	int error = set_up(sink, path, overwrite);
	if (error)
		free_sink(sink);
	else
		*result = sink;
	return error;
}

void sink_log_error(const char *path, int error)
{
	const char *name = strcmp(path, "-") ? path : "standard output";

	if (error == -EEXIST)
		log_error("%s exists; choose another name, or overwrite it with --force", name);
	else if (error == -EPIPE)
		log_error("%s: its reader closed it before the end of the recording", name);
	else if (error == -ENOSPC || error == -EDQUOT || error == -EFBIG)
		log_error("%s: %s; it is valid up to there. Make room, or record less", name,
			  strerror(-error));
	else
		log_error("cannot write %s: %s", name, strerror(-error));
}

bool sink_is_file(const struct sink *sink)
{
	return sink->file;
}

bool sink_is_terminal(const struct sink *sink)
{
	return isatty(sink->fd);
}

bool sink_is_full(const struct sink *sink)
{
	return sink->used >= SINK_BACKLOG_BYTES || sink->record_count >= BACKLOG_RECORDS;
}

int sink_get_fd(const struct sink *sink)
{
	return sink->timer_fd;
}

static size_t count_records_within(const struct sink *sink, size_t bytes)
{
	size_t count = sink->record_count;

	while (count && sink->backlog->ends[count - 1] > bytes)
		count--;
	return count;
}

static void fail(struct sink *sink, int error)
{
	size_t whole = count_records_within(sink, sink->sent);
	off_t torn = (off_t)(sink->sent - (whole ? sink->backlog->ends[whole - 1] : 0));
	struct stat status;

	sink->error = error;
	if (sink->file && torn && fstat(sink->fd, &status) == 0 &&
	    ftruncate(sink->fd, status.st_size - torn) == 0)
		lseek(sink->fd, 0, SEEK_END);
	sink->used = sink->record_count = sink->sending = sink->sent = 0;
}

static void continue_write(struct sink *sink)
{
	int error = sink->writer->start(sink->writer, sink->backlog->data + sink->sent,
					sink->sending - sink->sent);

	if (error)
		fail(sink, error);
}

static void start_write(struct sink *sink)
{
	if (!sink->writer && sink->own_file)
		sink->writer = uring_writer_open(sink->fd);
	if (!sink->writer)
		sink->writer = thread_writer_open(sink->fd);
	if (!sink->writer) {
		fail(sink, -errno);
		return;
	}
	sink->sending = sink->used;
	continue_write(sink);
}

/* Moves the records that came during a write to the front. */
static void drop_written(struct sink *sink)
{
	struct backlog *backlog = sink->backlog;
	size_t written = count_records_within(sink, sink->sent);

	sink->touched = MAX(sink->touched, sink->used);
	sink->used -= sink->sent;
	sink->record_count -= written;
	memmove(backlog->data, backlog->data + sink->sent, sink->used);
	for (size_t i = 0; i < sink->record_count; i++)
		backlog->ends[i] = backlog->ends[written + i] - (uint32_t)sink->sent;
	sink->sending = sink->sent = 0;

	if (sink->touched > 2 * RESIDENT_BYTES && sink->used < RESIDENT_BYTES) {
		madvise(backlog->data + RESIDENT_BYTES, BUFFER_BYTES - RESIDENT_BYTES,
			MADV_DONTNEED);
		sink->touched = 0;
	}
}

static void check_write(struct sink *sink, int timeout_ms)
{
	ssize_t result;

	if (!sink->sending || !sink->writer->wait(sink->writer, timeout_ms, &result))
		return;
	if (result <= 0) {
		fail(sink, result ? (int)result : -EIO);
		return;
	}
	sink->sent += (size_t)result;
	if (sink->sent < sink->sending)
		continue_write(sink);
	else
		drop_written(sink);
}

bool sink_drain(struct sink *sink, int timeout_ms)
{
	uint64_t deadline_ns =
		timeout_ms < 0 ? UINT64_MAX : boottime_ns() + (uint64_t)timeout_ms * NS_PER_MS;

	do {
		if (sink->used && !sink->sending)
			start_write(sink);
		check_write(sink, ms_until(deadline_ns));
	} while (sink->used && boottime_ns() < deadline_ns);
	return !sink->used;
}

char *sink_reserve(struct sink *sink, size_t bytes)
{
	/* Before the first record after a write, so that the same few pages serve again. */
	if (sink->used == sink->sending)
		check_write(sink, 0);
	if (bytes > SINK_MAX_RECORD_BYTES || bytes > BUFFER_BYTES - sink->used ||
	    sink->record_count == MAX_RECORDS) {
		sink_drain(sink, -1);
		if (bytes > SINK_MAX_RECORD_BYTES && !sink->error)
			sink->error = -EMSGSIZE;
	}
	return sink->error ? nullptr : sink->backlog->data + sink->used;
}

void sink_commit(struct sink *sink, const char *end)
{
	sink->used = (size_t)(end - sink->backlog->data);
	sink->backlog->ends[sink->record_count++] = (uint32_t)sink->used;
}

/* Without `anew`, the timer is only ever brought forward. */
static void set_timer(struct sink *sink, uint64_t now_ns, bool anew)
{
	bool waiting = sink->sending && sink->used > sink->sending;
	uint64_t due_ns = !sink->used ? 0 : now_ns + (waiting ? RETRY_NS : FILE_DELAY_NS);

	if (!anew && (!due_ns || (sink->timer_ns && sink->timer_ns <= due_ns)))
		return;
	sink->timer_ns = due_ns;
	timerfd_settime(sink->timer_fd, TFD_TIMER_ABSTIME,
			&(struct itimerspec){ .it_value = timespec_from_ns(due_ns) }, nullptr);
}

int sink_flush(struct sink *sink)
{
	uint64_t now_ns = boottime_ns();
	bool fired = sink->timer_ns && now_ns >= sink->timer_ns;

	check_write(sink, 0);

	bool due = sink->used && !sink->sending &&
		   (fired || !sink->file || sink->used >= FILE_PIECE_BYTES);
	if (due)
		start_write(sink);
	set_timer(sink, now_ns, fired || due);
	return sink->error;
}

int sink_close(struct sink *sink)
{
	sink_drain(sink, -1);

	/* A network file system may report a full disk only now. */
	int error = close(sink->fd) && !sink->error ? -errno : sink->error;
	sink->fd = -1;
	free_sink(sink);
	return error;
}
