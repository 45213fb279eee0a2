/* Whatever traced sends must decode or be refused, without a crash or a leak. */
#include "exporter/traced/frames.h"
#include "exporter/traced/ipc.pb.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

static void check(const struct frame *frame)
{
	const struct source_config *config = &frame->config;

	if (!memchr(config->name, '\0', sizeof(config->name)) ||
	    frame->instance_ids.bytes % sizeof(uint64_t) ||
	    config->counter_ids.bytes % sizeof(uint64_t) ||
	    (config->counter_names.bytes &&
	     memchr(config->counter_names.data, '\0', config->counter_names.bytes)))
		abort();
}

static void decode_all(const uint8_t *data, size_t bytes)
{
	struct frame frame;
	int length;

	while ((length = frame_decode(data, bytes, &frame)) > 0) {
		if ((size_t)length > bytes)
			abort();
		check(&frame);
		frame_free(&frame);
		data += length;
		bytes -= (size_t)length;
	}
}

static void prepend(struct buffer *buffer, const uint8_t *prefix, size_t bytes)
{
	struct buffer joined = {};

	buffer_append(&joined, prefix, bytes);
	buffer_append(&joined, buffer->data, buffer->bytes);
	buffer_free(buffer);
	*buffer = joined;
}

static void wrap_in_field(struct buffer *buffer, uint8_t field)
{
	size_t bytes = buffer->bytes;

	prepend(buffer, (uint8_t[]){ field << 3 | 2, bytes | 0x80, bytes >> 7 | 0x80, bytes >> 14 },
		4);
}

/* Chance would seldom get the lengths around a command right. */
static void decode_as_command(const uint8_t *data, size_t bytes)
{
	struct buffer frame = {};

	buffer_append(&frame, data, bytes);
	wrap_in_field(&frame, CommandReply_command_tag);
	buffer_append(&frame, (uint8_t[]){ InvokeReply_success_tag << 3, true }, 2);
	wrap_in_field(&frame, ReplyFrame_reply_tag);
	buffer_append(&frame,
		      (uint8_t[]){ ReplyFrame_request_id_tag << 3, FRAME_COMMANDS_REQUEST_ID }, 2);
	prepend(&frame, (const uint8_t *)&(uint32_t){ frame.bytes }, FRAME_LENGTH_BYTES);
	decode_all(frame.data, frame.bytes);
	buffer_free(&frame);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
	decode_all(data, bytes);
	decode_as_command(data, bytes);
	return 0;
}
