/* The connection to traced's ProducerPort. It never blocks: what cannot be sent yet is queued. */
#pragma once

#include "exporter/traced/frames.h"

struct port {
	int fd;	       /* -1 while there is no connection */
	int memory_fd; /* the shared memory, from its arrival until someone takes it; else -1 */
	bool bound;    /* methods may be called */
	struct binding binding;
	uint64_t request_count;
	uint64_t sync_id; /* of the latest METHOD_SYNC until it is answered, else 0 */
	struct buffer input;
	size_t decoded_bytes; /* of the input */
	struct buffer output;
	struct buffer arguments;
};

#define PORT_CLOSED ((struct port){ .fd = -1, .memory_fd = -1 })

/* Takes over a connection, and begins the handshake. */
void port_open(struct port *port, int fd);
void port_close(struct port *port);

/* Reads once from the socket. Returns 0, or -ECONNRESET or another error if traced has gone. */
int port_receive(struct port *port);

/* Returns 1 with a frame to free, 0 if no whole one has been read, or -EPROTO. */
int port_next_frame(struct port *port, struct frame *frame);

/* Queues a call, unless traced lacks the method. `fields` is as for buffer_append_message(). */
void port_call(struct port *port, enum method method, const void *fields, const void *request);

/* Sends what the socket takes of the queue. After an error the connection is of no more use. */
int port_send(struct port *port);
