#include "exporter/collector/application.h"

#include "base/socket.h"
#include "base/text.h"
#include "exporter/collector/loss.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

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

static bool take_message(struct application *application, struct reading *reading)
{
	struct socket_fds fds;
	char message = 0;
	ssize_t length = socket_receive(application->fd, &message, sizeof(message), &fds);

	if (length == -EAGAIN)
		return false;
	reading->allowance -= MESSAGE_COST_SLOTS;
	/* It left with our greeting unread; what it sent before is still queued behind the error.
	 */
	if (length == -ECONNRESET)
		return true;
	if (length > 0 && message == WIRE_RING && fds.count == 1) {
		add_ring(application, reading, fds.fds[0]);
	} else if (length <= 0 || message != WIRE_WAKE) {
		reading->lost[LOSS_MALFORMED] += length != 0;
		application->gone = true;
	}
	socket_fds_close(&fds);
	return !application->gone;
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
		socket_send(application->fd, &message, sizeof(message), NULL) != -EAGAIN;
}

void application_close(struct application *application)
{
	while (application->ring_count)
		ring_unmap(&application->rings[--application->ring_count].ring);
	close(application->fd);
	free(application);
}
