/*
 * The messages on the sampler's SOCK_SEQPACKET socket. A connection carries one list, or one
 * reader's demand for as long as it stays open. A message of one byte wakes that reader.
 */
#pragma once

#include <stdint.h>

#define PROTOCOL_VERSION 1
#define PROTOCOL_NAME_BYTES 64
#define PROTOCOL_MAX_COUNTABLES 16
#define PROTOCOL_MAX_PERIOD_NS UINT64_C(86'400'000'000'000)

#ifdef __ANDROID__
#define PROTOCOL_DEFAULT_SOCKET "/dev/socket/gpuring"
#else
#define PROTOCOL_DEFAULT_SOCKET "/run/gpuring/sampler.sock"
#endif

enum request_type : uint32_t {
	REQUEST_LIST = 1,
	REQUEST_ATTACH,
	REQUEST_SYNC,
};

struct request {
	uint32_t version;
	enum request_type type;
	uint32_t feed;
	uint32_t countable_count;
	uint64_t period_ns;
	uint64_t wake_ns;
	uint64_t rewind_ns;
	char device[PROTOCOL_NAME_BYTES - 2];
	uint8_t ignores_clock; /* it reads no total that is derived from the GPU's clock */
	uint8_t reserved;
	char countables[PROTOCOL_MAX_COUNTABLES][PROTOCOL_NAME_BYTES];
};
static_assert(sizeof(struct request) == 1128);

enum reply_type : uint32_t {
	REPLY_REFUSED = 1, /* with `error`; the connection is over */
	REPLY_GPU,	   /* with the ring of each feed */
	REPLY_LISTED,
	REPLY_ATTACHED, /* with the ring */
	REPLY_SYNCED,
};

struct reply_gpu {
	uint32_t index;
	uint32_t simulated;
	char driver[PROTOCOL_NAME_BYTES];
	char model[PROTOCOL_NAME_BYTES];
	char device[PROTOCOL_NAME_BYTES];
};

struct reply_position {
	uint64_t period_ns;
	uint64_t deadline_ns; /* the reader's first */
	uint32_t slot; /* the baseline (its first row, if it has rows), or the sync's record */
	uint32_t sync_count; /* how many syncs this answers */
	uint32_t countable_words[PROTOCOL_MAX_COUNTABLES];
};

struct reply {
	uint32_t version;
	enum reply_type type;
	int32_t error;
	uint32_t reserved;
	char message[256];
	union {
		struct reply_gpu gpu;
		struct reply_position position;
	};
};
static_assert(sizeof(struct reply) == 472);

/* A reader's first deadline after a record that was due at `due_ns`. Both sides keep count. */
static inline uint64_t deadline_after(uint64_t deadline_ns, uint64_t period_ns, uint64_t due_ns)
{
	if (due_ns < deadline_ns)
		return deadline_ns;
	if (due_ns - deadline_ns < period_ns)
		return deadline_ns + period_ns;
	return due_ns + period_ns - (due_ns - deadline_ns) % period_ns;
}
