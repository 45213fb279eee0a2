#include "exporter/traced/frames.h"

#include "base/text.h"
#include "exporter/traced/ipc.pb.h"

#include <errno.h>
#include <pb_decode.h>
#include <string.h>

#define BYTES_PER_KIB 1024

static const char *const method_names[METHOD_COUNT] = {
	[METHOD_INITIALIZE] = "InitializeConnection",
	[METHOD_GET_COMMANDS] = "GetAsyncCommand",
	[METHOD_REGISTER_SOURCE] = "RegisterDataSource",
	[METHOD_UNREGISTER_SOURCE] = "UnregisterDataSource",
	[METHOD_REGISTER_WRITER] = "RegisterTraceWriter",
	[METHOD_UNREGISTER_WRITER] = "UnregisterTraceWriter",
	[METHOD_COMMIT] = "CommitData",
	[METHOD_NOTIFY_STARTED] = "NotifyDataSourceStarted",
	[METHOD_NOTIFY_STOPPED] = "NotifyDataSourceStopped",
	[METHOD_UPDATE_SOURCE] = "UpdateDataSource",
	[METHOD_SYNC] = "Sync",
};

size_t numbers_count(const struct buffer *numbers)
{
	return numbers->bytes / sizeof(uint64_t);
}

uint64_t numbers_get(const struct buffer *numbers, size_t position)
{
	uint64_t number;

	memcpy(&number, numbers->data + position * sizeof(number), sizeof(number));
	return number;
}

static bool take_number(pb_istream_t *stream, const pb_field_t *, void **numbers)
{
	uint64_t number;

	return !stream->bytes_left || (pb_decode_varint(stream, &number) &&
				       buffer_append(*numbers, &number, sizeof(number)));
}

static bool take_name(pb_istream_t *stream, const pb_field_t *, void **argument)
{
	struct buffer *names = *argument;
	size_t length = stream->bytes_left;
	uint8_t *name = buffer_reserve(names, length);

	if (!name || !pb_read(stream, name, length))
		return false;
	names->bytes += strnlen((const char *)name, length);
	return buffer_append(names, ",", 1);
}

static bool take_method(pb_istream_t *stream, const pb_field_t *, void **argument)
{
	struct binding *binding = *argument;
	MethodInfo method = MethodInfo_init_zero;

	if (!pb_decode(stream, MethodInfo_fields, &method))
		return false;
	for (size_t i = 0; i < METHOD_COUNT; i++)
		if (strcmp(method.method_name, method_names[i]) == 0)
			binding->method_ids[i] = method.id;
	return true;
}

static bool decode(const uint8_t *data, size_t bytes, const void *fields, void *message)
{
	pb_istream_t stream = pb_istream_from_buffer(data, bytes);

	return pb_decode(&stream, fields, message);
}

static pb_callback_t numbers_into(struct buffer *numbers)
{
	return (pb_callback_t){ .funcs.decode = take_number, .arg = numbers };
}

static void take_config(struct source_config *config, const StartCommand *start)
{
	config->instance_id = start->instance_id;
	config->session_id = start->config.tracing_session_id;
	config->target_buffer = start->config.target_buffer;
	config->period_ns = start->config.gpu_counter_config.counter_period_ns;
	text_copy(config->name, sizeof(config->name), start->config.source_name);
}

static bool decode_command(const uint8_t *data, size_t bytes, struct frame *frame)
{
	CommandFrame message = CommandFrame_init_zero;
	AsyncCommand *command = &message.reply.command;
	GpuCounterConfig *counters = &command->start.config.gpu_counter_config;

	counters->counter_ids = numbers_into(&frame->config.counter_ids);
	counters->counter_names =
		(pb_callback_t){ .funcs.decode = take_name, .arg = &frame->config.counter_names };
	command->stop.instance_ids = command->flush.instance_ids = command->clear.instance_ids =
		numbers_into(&frame->instance_ids);
	if (!decode(data, bytes, CommandFrame_fields, &message))
		return false;

	take_config(&frame->config, &command->start);
	frame->page_bytes = (uint64_t)command->setup_tracing.page_kib * BYTES_PER_KIB;
	frame->flush_id = command->flush.request_id;
	if (command->has_start)
		frame->kind = FRAME_START;
	else if (command->has_stop)
		frame->kind = FRAME_STOP;
	else if (command->has_setup_tracing)
		frame->kind = FRAME_SHARE_MEMORY;
	else if (command->has_flush)
		frame->kind = FRAME_FLUSH;
	else if (command->has_clear)
		frame->kind = FRAME_CLEAR;
	return true;
}

static bool has_needed_methods(const struct binding *binding)
{
	for (size_t i = 0; i < METHOD_UPDATE_SOURCE; i++)
		if (!binding->method_ids[i])
			return false;
	return true;
}

static bool decode_payload(const uint8_t *data, size_t bytes, struct frame *frame)
{
	ReplyFrame message = ReplyFrame_init_zero;

	message.bound.methods =
		(pb_callback_t){ .funcs.decode = take_method, .arg = &frame->binding };
	if (!decode(data, bytes, ReplyFrame_fields, &message) || message.has_error)
		return false;
	frame->request_id = message.request_id;
	if (message.has_bound) {
		frame->kind = FRAME_BOUND;
		frame->binding.service_id = message.bound.service_id;
		return message.bound.success && has_needed_methods(&frame->binding);
	}
	if (message.has_reply && !message.reply.success)
		return false;
	return message.request_id != FRAME_COMMANDS_REQUEST_ID ||
	       decode_command(data, bytes, frame);
}

int frame_decode(const uint8_t *data, size_t bytes, struct frame *frame)
{
	pb_istream_t stream = pb_istream_from_buffer(data, bytes);
	uint32_t length;

	if (!pb_decode_fixed32(&stream, &length))
		return 0;
	if (length > FRAME_MAX_BYTES - FRAME_LENGTH_BYTES)
		return -EPROTO;
	if (length > stream.bytes_left)
		return 0;
	*frame = (struct frame){ .kind = FRAME_OTHER };
	if (decode_payload(data + FRAME_LENGTH_BYTES, length, frame))
		return (int)(FRAME_LENGTH_BYTES + length);
	frame_free(frame);
	return -EPROTO;
}

void source_config_free(struct source_config *config)
{
	buffer_free(&config->counter_ids);
	buffer_free(&config->counter_names);
}

void frame_free(struct frame *frame)
{
	source_config_free(&frame->config);
	buffer_free(&frame->instance_ids);
}
