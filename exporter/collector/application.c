#include "exporter/collector/application.h"

#include "base/closer.h"
#include "base/file.h"
#include "base/socket.h"
#include "base/text.h"
#include "exporter/collector/loss.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#define MESSAGE_COST_SLOTS 16
#define RING_COST_SLOTS 64

static void read_rings(struct application *application, struct reading *reading)
{
	for (size_t i = application->ring_count; i-- > 0;) {
		struct thread_ring *ring = &application->rings[i];

		if (reading->handle)
			thread_ring_read(ring, reading);
		else
			thread_ring_skip(ring);
		if (ring->ended) {
			ring_unmap(&ring->ring);
			*ring = application->rings[--application->ring_count];
		}
	}
}

static void add_ring(struct application *application, struct reading *reading, int fd)
{
	reading->allowance -= RING_COST_SLOTS;
	if (application->ring_count >= application->ring_limit)
		read_rings(application, reading);
	if (application->ring_count >= application->ring_limit)
		reading->lost[LOSS_THREADS]++;
	else if (thread_ring_open(&application->rings[application->ring_count], fd,
				  application->peer.pid) < 0)
		reading->lost[LOSS_MALFORMED]++;
	else
		application->ring_count++;
}

static bool is_shared_memory(int fd)
{
	return fcntl(fd, F_GET_SEALS) >= 0;
}

/* Returns whether there may be more. */
static bool take_message(struct application *application, struct reading *reading)
{
	char message = 0;
	int fd;
	ssize_t length = socket_peek(application->fd, &message, sizeof(message), &fd);

	if (length == -EAGAIN)
		return false;
	reading->allowance -= MESSAGE_COST_SLOTS;
	/* It left with our greeting unread. What it sent before is queued behind this error. */
	if (length == -ECONNRESET)
		return true;
	if (length <= 0 ||
	    (fd < 0 ? message != WIRE_WAKE : message != WIRE_RING || !is_shared_memory(fd))) {
		reading->lost[LOSS_MALFORMED] += length != 0;
		application->gone = true;
		if (fd >= 0)
			closer_close(fd);
		return false;
	}
	/* If that error has come meanwhile, the message stays for the next call. */
	if (socket_receive(application->fd, &message, sizeof(message), nullptr) > 0 && fd >= 0)
		add_ring(application, reading, fd);
	file_close(&fd);
	return true;
}

void application_drain(struct application *application, struct reading reading)
{
	static const char *const causes[LOSS_CAUSE_COUNT] = {
		[LOSS_OVERRUN] = "ring-overrun",     [LOSS_RATE] = "rate-limit",
		[LOSS_MALFORMED] = "malformed",	     [LOSS_TIME] = "bad-timestamp",
		[LOSS_THREADS] = "too-many-threads",
	};
	char process[WIRE_PROCESS_BYTES] = "";

	reading.allowance = application->allowance;
	while (application->readable && reading.allowance > 0)
		application->readable = take_message(application, &reading);
	if (application->ring_count)
		text_copy(process, sizeof(process), application->rings[0].process);
	read_rings(application, &reading);
	application->allowance = reading.allowance;
	for (size_t i = 0; i < LOSS_CAUSE_COUNT && reading.handle; i++)
		event_report_loss(reading.handle, reading.context, application->peer.pid, process,
				  causes[i], reading.lost[i]);
}

void application_tell(struct application *application, bool tracing)
{
	char message = tracing ? WIRE_START : WIRE_STOP;

	application->told =
		socket_send(application->fd, &message, sizeof(message), nullptr) != -EAGAIN;
}

void application_close(struct application *application)
{
	while (application->ring_count)
		ring_unmap(&application->rings[--application->ring_count].ring);
	closer_close(application->fd);
	free(application);
}
