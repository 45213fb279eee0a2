#include "exporter/perfetto/buffer.h"

#include "base/array.h"

#include <pb_encode.h>
#include <stdlib.h>
#include <string.h>

#define LARGE_BYTES 4096

uint8_t *buffer_reserve(struct buffer *buffer, size_t bytes)
{
	if (!buffer->data || bytes > buffer->capacity - buffer->bytes) {
		size_t capacity = MAX(buffer->bytes + bytes, 2 * buffer->capacity) + 1;
		uint8_t *data = realloc(buffer->data, capacity);

		if (!data) {
			buffer->failed = true;
			return nullptr;
		}
		buffer->data = data;
		buffer->capacity = capacity;
	}
	return buffer->data + buffer->bytes;
}

bool buffer_append(struct buffer *buffer, const void *data, size_t bytes)
{
	uint8_t *end = buffer_reserve(buffer, bytes);

	if (end && bytes) {
		memcpy(end, data, bytes);
		buffer->bytes += bytes;
	}
	return end;
}

static bool append_from_stream(pb_ostream_t *stream, const pb_byte_t *data, size_t bytes)
{
	return buffer_append(stream->state, data, bytes);
}

bool buffer_append_message(struct buffer *buffer, const void *fields, const void *message)
{
	pb_ostream_t stream = { .callback = append_from_stream,
				.state = buffer,
				.max_size = SIZE_MAX };

	return pb_encode(&stream, fields, message);
}

void buffer_consume(struct buffer *buffer, size_t bytes)
{
	buffer->bytes -= bytes;
	if (buffer->bytes)
		memmove(buffer->data, buffer->data + bytes, buffer->bytes);
}

void buffer_trim(struct buffer *buffer)
{
	if (!buffer->bytes && !buffer->failed && buffer->capacity > LARGE_BYTES)
		buffer_free(buffer);
}

static bool encode_contents(pb_ostream_t *stream, const pb_field_t *field, void *const *argument)
{
	const struct buffer *buffer = *argument;

	return pb_encode_tag_for_field(stream, field) &&
	       pb_encode_string(stream, buffer->data, buffer->bytes);
}

pb_callback_t buffer_as_field(const struct buffer *buffer)
{
	return (pb_callback_t){ .funcs.encode = encode_contents, .arg = (void *)buffer };
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){};
}
