/* One write at a time, carried out while the caller goes on. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct async_writer {
	int done_fd; /* readable once poll() has a result */
	/* The data stays put until poll() says that the write is over. */
	int (*start)(struct async_writer *writer, const char *data, size_t bytes);
	/* True once it is over, with write()'s count or a negative errno in `result`. */
	bool (*poll)(struct async_writer *writer, ssize_t *result);
	void (*close)(struct async_writer *writer);
};

/* For a regular file, from its start. NULL where io_uring is denied or not built. */
struct async_writer *uring_writer_open(int fd);

/* Plain write() on a thread of its own, for any descriptor. NULL with errno set on failure. */
struct async_writer *thread_writer_open(int fd);
