/* What applications and their threads did, on the way from a collector to an output. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define EVENT_MAX_ARGUMENTS 16

enum event_kind : uint32_t {
	EVENT_SLICE,   /* GPU work between a begin and an end tracepoint */
	EVENT_INSTANT, /* a lone tracepoint */
	EVENT_FRAME,   /* swap to swap. Arguments: frame, cpu_ns and, if known, gpu_ns */
	EVENT_THREAD, /* one time on a CPU. Arguments: cpu, and the CPU's counters that are known */
	EVENT_LOSS,   /* events that are missing. `name` is the cause; argument: count */
};

struct event_argument {
	const char *name;
	enum {
		EVENT_INT,
		EVENT_UINT,
		EVENT_DOUBLE,
		EVENT_STRING
	} type;
	union {
		int64_t as_int;
		uint64_t as_uint;
		double as_double;
		const char *as_string;
	};
};

/* Valid during the call only. No text is NULL, and every text is untrusted. */
struct event {
	enum event_kind kind;
	uint64_t ts_ns; /* the end, as for samples */
	uint64_t dur_ns;
	int32_t pid;
	int32_t tid;
	const char *process;
	const char *track; /* the GPU queue's name, or the thread's */
	const char *name;
	uint32_t submission_id;
	const struct event_argument *arguments;
	size_t argument_count;
};

typedef void event_handler(void *context, const struct event *event);

/* Something that yields events: the applications' collector, or the per-thread counters. */
struct event_source {
	int fd; /* readable when drain() has work */
	/* Never blocks. With `last` set, hands over everything it still holds. */
	void (*drain)(struct event_source *source, event_handler *handle, void *context, bool last);
	void (*close)(struct event_source *source);
};
