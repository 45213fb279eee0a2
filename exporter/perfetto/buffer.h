/* Bytes that grow at the end, and protobuf messages encoded into them. Starts zeroed. */
#pragma once

#include <pb.h>
#include <stddef.h>
#include <stdint.h>

struct buffer {
	uint8_t *data;
	size_t bytes;
	size_t capacity;
	bool failed; /* memory ran out, so something is missing */
};

/* Room for `bytes` more, which the caller adds to the size; NULL if memory runs out. */
uint8_t *buffer_reserve(struct buffer *buffer, size_t bytes);

bool buffer_append(struct buffer *buffer, const void *data, size_t bytes);

/* `fields` is a generated NAME_fields, whose type depends on the version of nanopb. */
bool buffer_append_message(struct buffer *buffer, const void *fields, const void *message);

/* Removes bytes from the start. */
void buffer_consume(struct buffer *buffer, size_t bytes);

/* Frees the memory of an empty buffer that something unusually large has passed through. */
void buffer_trim(struct buffer *buffer);

/* Makes the buffer's contents the value of a bytes or message field. */
pb_callback_t buffer_as_field(const struct buffer *buffer);

void buffer_free(struct buffer *buffer);
