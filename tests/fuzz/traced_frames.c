/* Whatever traced sends must decode or be refused, without a crash or a leak. */
#include "exporter/traced/frames.h"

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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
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
	return 0;
}
