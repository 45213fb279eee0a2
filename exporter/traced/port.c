#include "exporter/traced/port.h"

#include "base/file.h"
#include "base/socket.h"
#include "exporter/traced/ipc.pb.h"

#include <errno.h>
#include <pb_encode.h>

#define RECEIVE_BYTES 1024
/* Commits are bounded by the shared memory, so only a peer that asks and never reads gets here. */
#define MAX_QUEUE_BYTES ((size_t)4 * 1024 * 1024)
/* Hints. The lowest free page is always the next, so most of the buffer is never touched. */
#define SHARED_PAGE_BYTES (8 * 1024)
#define SHARED_MEMORY_BYTES (1024 * 1024)

static void queue_frame(struct port *port, RequestFrame *frame)
{
	struct buffer *output = &port->output;
	size_t start = output->bytes;

	frame->request_id = ++port->request_count;
	if (!buffer_reserve(output, FRAME_LENGTH_BYTES))
		return;
	output->bytes += FRAME_LENGTH_BYTES;
	buffer_append_message(output, RequestFrame_fields, frame);

	uint32_t length = (uint32_t)(output->bytes - start - FRAME_LENGTH_BYTES);
	pb_ostream_t stream = pb_ostream_from_buffer(output->data + start, FRAME_LENGTH_BYTES);
	pb_encode_fixed32(&stream, &length);
}

/* traced logs an error when it is told to drop the reply of any other method. */
static bool may_drop_reply(enum method method)
{
	return method >= METHOD_REGISTER_WRITER && method <= METHOD_NOTIFY_STOPPED;
}

void port_call(struct port *port, enum method method, const void *fields, const void *request)
{
	InvokeMethod invoke = { .service_id = port->binding.service_id,
				.method_id = port->binding.method_ids[method],
				.arguments = buffer_as_field(&port->arguments),
				.drop_reply = may_drop_reply(method) };

	if (!invoke.method_id)
		return;
	if (fields)
		buffer_append_message(&port->arguments, fields, request);
	queue_frame(port, &(RequestFrame){ .invoke = &invoke });
	if (method == METHOD_SYNC)
		port->sync_id = port->request_count;
	port->arguments.bytes = 0;
	buffer_trim(&port->arguments);
}

void port_open(struct port *port, int fd)
{
	*port = PORT_CLOSED;
	port->fd = fd;
	queue_frame(port, &(RequestFrame){ .bind = &(BindService){ .name = "ProducerPort" } });
}

void port_close(struct port *port)
{
	file_close(&port->fd);
	file_close(&port->memory_fd);
	buffer_free(&port->input);
	buffer_free(&port->output);
	buffer_free(&port->arguments);
	*port = PORT_CLOSED;
}

/* Commands that traced raises before it is asked for them are lost, so this precedes any source. */
static void finish_handshake(struct port *port, const struct binding *binding)
{
	InitializeConnection request = { .page_bytes = SHARED_PAGE_BYTES,
					 .buffer_bytes = SHARED_MEMORY_BYTES,
					 .name = "gpuring",
					 .scraping = InitializeConnection_Scraping_OFF };

	port->binding = *binding;
	port->bound = true;
	port_call(port, METHOD_INITIALIZE, InitializeConnection_fields, &request);
	port_call(port, METHOD_GET_COMMANDS, nullptr, nullptr);
}

int port_receive(struct port *port)
{
	struct socket_fds fds;

	buffer_consume(&port->input, port->decoded_bytes);
	port->decoded_bytes = 0;

	uint8_t *end = buffer_reserve(&port->input, RECEIVE_BYTES);
	ssize_t length = end ? socket_receive(port->fd, end, RECEIVE_BYTES, &fds) : -ENOMEM;
	if (length <= 0)
		return length == -EAGAIN ? 0 : length ? (int)length : -ECONNRESET;
	port->input.bytes += (size_t)length;
	if (fds.count && port->memory_fd < 0)
		port->memory_fd = fds.fds[--fds.count];
	socket_fds_close(&fds);
	return 0;
}

int port_next_frame(struct port *port, struct frame *frame)
{
	int length = frame_decode(port->input.data + port->decoded_bytes,
				  port->input.bytes - port->decoded_bytes, frame);

	if (length <= 0)
		return length;
	port->decoded_bytes += (size_t)length;
	if (port->bound == (frame->kind == FRAME_BOUND)) {
		frame_free(frame);
		return -EPROTO;
	}
	if (frame->request_id == port->sync_id)
		port->sync_id = 0;
	if (!port->bound)
		finish_handshake(port, &frame->binding);
	return 1;
}

int port_send(struct port *port)
{
	if (port->output.failed || port->arguments.failed || port->output.bytes > MAX_QUEUE_BYTES)
		return -ENOMEM;
	if (!port->output.bytes)
		return 0;

	ssize_t sent = send(port->fd, port->output.data, port->output.bytes, MSG_NOSIGNAL);
	if (sent < 0)
		return errno == EAGAIN ? 0 : -errno;
	buffer_consume(&port->output, (size_t)sent);
	buffer_trim(&port->output);
	return 0;
}
