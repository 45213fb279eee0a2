/* Decodes what traced sends. Does no input or output, and trusts nothing. */
#pragma once

#include "exporter/perfetto/buffer.h"

#define FRAME_LENGTH_BYTES 4
#define FRAME_MAX_BYTES ((size_t)128 * 1024) /* with its length */
#define SOURCE_NAME_MAX_BYTES 128

/* Binding and initializing come first, so the request that commands answer is the third. */
#define FRAME_COMMANDS_REQUEST_ID 3

enum method {
	METHOD_INITIALIZE,
	METHOD_GET_COMMANDS,
	METHOD_REGISTER_SOURCE,
	METHOD_UNREGISTER_SOURCE,
	METHOD_REGISTER_WRITER,
	METHOD_UNREGISTER_WRITER,
	METHOD_COMMIT,
	METHOD_NOTIFY_STARTED,
	METHOD_NOTIFY_STOPPED,
	METHOD_UPDATE_SOURCE, /* an old traced may lack those from here on */
	METHOD_SYNC,
	METHOD_COUNT,
};

struct binding {
	uint32_t service_id;
	uint32_t method_ids[METHOD_COUNT]; /* 0 if traced has no such method */
};

/* One entry of a trace's config. */
struct source_config {
	uint64_t instance_id;
	uint64_t session_id;
	uint32_t target_buffer;
	char name[SOURCE_NAME_MAX_BYTES];
	uint64_t period_ns;	     /* 0 if not given */
	struct buffer counter_ids;   /* uint64_t each */
	struct buffer counter_names; /* each followed by a comma */
};

struct frame {
	enum {
		FRAME_OTHER, /* an acknowledgement, or a command that needs nothing of us */
		FRAME_BOUND,
		FRAME_SHARE_MEMORY,
		FRAME_START,
		FRAME_STOP,
		FRAME_FLUSH,
		FRAME_CLEAR,
	} kind;
	uint64_t request_id;
	struct binding binding;
	uint64_t page_bytes;
	struct source_config config;
	struct buffer instance_ids; /* uint64_t each: what to stop, flush or clear */
	uint64_t flush_id;
};

/*
 * Decodes the frame at the start of `data`, and returns its length; the caller then frees it.
 * Returns 0 if it is not all there yet, and -EPROTO if it is malformed or a refusal.
 */
int frame_decode(const uint8_t *data, size_t bytes, struct frame *frame);
void frame_free(struct frame *frame);
void source_config_free(struct source_config *config);

/* For the buffers above that hold numbers. */
size_t numbers_count(const struct buffer *numbers);
uint64_t numbers_get(const struct buffer *numbers, size_t position);
