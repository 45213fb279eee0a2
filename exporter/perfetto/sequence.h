/* One series of trace packets, and what its reader has been told so far. */
#pragma once

#include "exporter/perfetto/buffer.h"
#include "exporter/perfetto/trace.pb.h"
#include "exporter/perfetto/writer.h"

#define SEQUENCE_REMEMBERED_KEYS 512

struct sequence {
	struct packet_target *target;
	bool failed; /* memory ran out */
	uint64_t written_bytes;
	uint64_t slice_count;
	uint64_t latest_frame_start_ns;
	struct buffer scratch;
	uint64_t described[SEQUENCE_REMEMBERED_KEYS];
};

static inline void sequence_write_encoded(struct sequence *sequence, const uint8_t *packet,
					  size_t bytes)
{
	sequence->written_bytes += bytes;
	sequence->target->write(sequence->target, packet, bytes);
}

/* Adds the sequence's id and, unless the packet has flags, that it needs the earlier packets. */
void sequence_encode(struct sequence *sequence, TracePacket *packet, struct buffer *encoded);

/* Encodes and writes. */
void sequence_write(struct sequence *sequence, TracePacket *packet);
void sequence_write_at(struct sequence *sequence, uint64_t ts_ns, TracePacket *packet);

/* Starts afresh: a reader that joins here needs nothing from before. */
void sequence_clear(struct sequence *sequence);

/* Whether the thing with this key must be described now. May say so again for an old key. */
bool sequence_needs(struct sequence *sequence, uint64_t key);

/* A key is the id of a track or a name: a hash of its parent's key and one more part. */
uint64_t key_with_number(uint64_t key, uint64_t number);
uint64_t key_with_text(uint64_t key, const char *text);
