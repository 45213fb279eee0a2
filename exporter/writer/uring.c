#include "exporter/writer/writer.h"

#include "base/array.h"
#include "base/clock.h"

#include <errno.h>
#include <liburing.h>
#include <stdlib.h>

#define QUEUE_ENTRIES 2 /* the write, and on older kernels a timeout */
/* From Linux 6.1: a finished write does not wake the program. */
#define QUIET_COMPLETIONS                                                                          \
	(IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN | IORING_SETUP_TASKRUN_FLAG)

struct uring_writer {
	struct async_writer writer;
	struct io_uring ring;
	struct iovec data; /* writev is the one write that every io_uring has */
	uint64_t offset;
	int fd;
};

static int start_write(struct async_writer *writer, const char *data, size_t bytes)
{
	struct uring_writer *uring = CONTAINER_OF(writer, struct uring_writer, writer);
	struct io_uring_sqe *request = io_uring_get_sqe(&uring->ring);

	if (!request)
		return -EBUSY;
	uring->data = (struct iovec){ .iov_base = (void *)data, .iov_len = bytes };
	io_uring_prep_writev(request, uring->fd, &uring->data, 1, uring->offset);

	int submitted = io_uring_submit(&uring->ring);
	return submitted < 0 ? submitted : 0;
}

static bool await_write(struct async_writer *writer, int timeout_ms, ssize_t *result)
{
	struct uring_writer *uring = CONTAINER_OF(writer, struct uring_writer, writer);
	struct __kernel_timespec timeout = { .tv_sec = timeout_ms / 1000,
					     .tv_nsec = timeout_ms % 1000 * (long long)NS_PER_MS };
	struct io_uring_cqe *completion;

	if (timeout_ms ? io_uring_wait_cqe_timeout(&uring->ring, &completion, &timeout)
		       : io_uring_peek_cqe(&uring->ring, &completion))
		return false;
	*result = completion->res;
	io_uring_cqe_seen(&uring->ring, completion);
	if (*result > 0)
		uring->offset += (uint64_t)*result;
	return true;
}

static void close_writer(struct async_writer *writer)
{
	struct uring_writer *uring = CONTAINER_OF(writer, struct uring_writer, writer);

	io_uring_queue_exit(&uring->ring);
	free(uring);
}

struct async_writer *uring_writer_open(int fd)
{
	struct uring_writer *uring = calloc(1, sizeof(*uring));

	if (!uring || (io_uring_queue_init(QUEUE_ENTRIES, &uring->ring, QUIET_COMPLETIONS) &&
		       io_uring_queue_init(QUEUE_ENTRIES, &uring->ring, 0))) {
		free(uring);
		return nullptr;
	}
	uring->fd = fd;
	uring->writer = (struct async_writer){ .start = start_write,
					       .wait = await_write,
					       .close = close_writer };
	return &uring->writer;
}
