/* One write at a time, carried out while the caller goes on. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct async_writer {
	/* The data stays put until wait() says that the write is over. */
	int (*start)(struct async_writer *writer, const char *data, size_t bytes);
	/* True once it is over, with write()'s count or a negative errno. May give up early. */
	bool (*wait)(struct async_writer *writer, int timeout_ms, ssize_t *result);
	void (*close)(struct async_writer *writer);
};

/* For a regular file, from its start. NULL where io_uring is denied or not built. */
struct async_writer *uring_writer_open(int fd);

/* Plain write() on a thread of its own, for any descriptor. NULL with errno set on failure. */
struct async_writer *thread_writer_open(int fd);
