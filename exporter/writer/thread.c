#include "exporter/writer/writer.h"

#include "base/array.h"
#include "base/file.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define STACK_BYTES ((size_t)256 << 10)

struct thread_writer {
	struct async_writer writer;
	pthread_t thread;
	sem_t work;
	const char *data; /* NULL ends the thread */
	size_t bytes;
	_Atomic ssize_t result;
	int done_fd;
	int fd;
};

/* Stops short only at an error, which the next call then returns. */
static ssize_t write_all(int fd, const char *data, size_t bytes)
{
	size_t done = 0;

	while (done < bytes) {
		ssize_t written = write(fd, data + done, bytes - done);

		if (written > 0)
			done += (size_t)written;
		else if (written < 0 && (errno == EAGAIN || errno == EINTR))
			/* Whoever shares standard output may have made it non-blocking. */
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else
			return done || !written ? (ssize_t)done : -errno;
	}
	return (ssize_t)done;
}

static void *run(void *argument)
{
	struct thread_writer *self = argument;

	for (;;) {
		if (sem_wait(&self->work))
			continue;
		if (!self->data)
			return nullptr;
		self->result = write_all(self->fd, self->data, self->bytes);
		eventfd_write(self->done_fd, 1);
	}
}

static int start_write(struct async_writer *writer, const char *data, size_t bytes)
{
	struct thread_writer *self = CONTAINER_OF(writer, struct thread_writer, writer);

	self->data = data;
	self->bytes = bytes;
	return sem_post(&self->work) ? -errno : 0;
}

static bool await_write(struct async_writer *writer, int timeout_ms, ssize_t *result)
{
	struct thread_writer *self = CONTAINER_OF(writer, struct thread_writer, writer);
	eventfd_t count;

	if (timeout_ms)
		poll(&(struct pollfd){ .fd = self->done_fd, .events = POLLIN }, 1, timeout_ms);
	if (eventfd_read(self->done_fd, &count))
		return false;
	*result = self->result;
	return true;
}

static void free_writer(struct thread_writer *self)
{
	file_close(&self->done_fd);
	sem_destroy(&self->work);
	free(self);
}

static void close_writer(struct async_writer *writer)
{
	struct thread_writer *self = CONTAINER_OF(writer, struct thread_writer, writer);

	start_write(writer, nullptr, 0);
	pthread_join(self->thread, nullptr);
	free_writer(self);
}

/* With every signal blocked, so that none meant for the program's signalfd lands here. */
static int start_thread(struct thread_writer *self)
{
	pthread_attr_t attributes;
	sigset_t all;
	sigset_t before;

	sigfillset(&all);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	int error = pthread_create(&self->thread, &attributes, run, self);
	pthread_sigmask(SIG_SETMASK, &before, nullptr);
	pthread_attr_destroy(&attributes);
	return -error;
}

struct async_writer *thread_writer_open(int fd)
{
	struct thread_writer *self = calloc(1, sizeof(*self));

	if (!self)
		return nullptr;
	self->fd = fd;
	sem_init(&self->work, 0, 0);
	self->done_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	self->writer = (struct async_writer){ .start = start_write,
					      .wait = await_write,
					      .close = close_writer };

	int error = self->done_fd < 0 ? -errno : start_thread(self);
	if (error) {
		free_writer(self);
		errno = -error;
		return nullptr;
	}
	return &self->writer;
}
