/* Whatever an application leaves in its ring is delivered within the limits or counted as lost. */
#include "base/array.h"
#include "exporter/collector/thread_ring.h"
#include "ring/slots.h"
#include "trace/record.h"

#include <stdlib.h>
#include <unistd.h>

#define EARLIEST_NS 1
#define LATEST_NS (UINT64_C(1) << 62)
#define ALLOWANCE_SLOTS 64
#define USED_SLOTS (2 * ALLOWANCE_SLOTS)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

static void check(void *context, const struct event *event)
{
	if (++*(size_t *)context > ALLOWANCE_SLOTS || event->kind == EVENT_THREAD ||
	    event->ts_ns > LATEST_NS || event->dur_ns >= event->ts_ns ||
	    event->argument_count > GPURING_TRACE_MAX_ARGUMENTS ||
	    strlen(event->name) >= GPURING_TRACE_NAME_BYTES ||
	    strlen(event->track) >= GPURING_TRACE_NAME_BYTES)
		abort();
	for (size_t i = 0; i < event->argument_count; i++) {
		const struct event_argument *argument = &event->arguments[i];

		if (strlen(argument->name) >= GPURING_TRACE_NAME_BYTES ||
		    (argument->type == EVENT_STRING &&
		     strlen(argument->as_string) >= RECORD_STRING_BYTES))
			abort();
	}
}

/* The input is the slots, and then, for a second pass, its first word is also the head. */
static void read_as_ring(const uint8_t *data, size_t bytes)
{
	static struct thread_ring opened;
	static struct ring ring;
	size_t delivered = 0;
	struct reading reading = { .handle = check,
				   .context = &delivered,
				   .earliest_ns = EARLIEST_NS,
				   .latest_ns = LATEST_NS,
				   .allowance = ALLOWANCE_SLOTS };

	if (!ring.header) {
		struct wire_thread thread = { .version = WIRE_VERSION };
		int fd = ring_create(&ring, WIRE_SLOT_WORDS, WIRE_SLOT_COUNT, &thread,
				     sizeof(thread));

		if (thread_ring_open(&opened, fd, getpid()) < 0)
			abort();
	}

	size_t slot_bytes = WIRE_SLOT_WORDS * sizeof(uint64_t);
	struct thread_ring reader = opened;
	memset(ring.slots, 0, USED_SLOTS * slot_bytes);
	memcpy(ring.slots, data, MIN(bytes, USED_SLOTS * slot_bytes));
	slots_publish(&ring, (uint32_t)(bytes / slot_bytes));
	thread_ring_read(&reader, &reading);
	slots_publish(&ring, (uint32_t)ring.slots[0]);
	thread_ring_read(&reader, &reading);
}

/* On the heap and of the exact size, so that a read past the end shows. */
static void read_as_record(const uint8_t *data, size_t count)
{
	struct event_argument arguments[GPURING_TRACE_MAX_ARGUMENTS];
	struct event event;
	uint64_t *words = count ? malloc(count * sizeof(*words)) : nullptr;

	if (words &&
	    record_decode(memcpy(words, data, count * sizeof(*words)), count, &event, arguments)) {
		event.ts_ns = LATEST_NS;
		event.dur_ns = 0;
		check(&(size_t){}, &event);
	}
	free(words);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
	read_as_ring(data, bytes);
	read_as_record(data, bytes / sizeof(uint64_t));
	return 0;
}
