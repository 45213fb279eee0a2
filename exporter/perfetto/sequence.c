#include "exporter/perfetto/sequence.h"

#include <string.h>

#define FNV_PRIME UINT64_C(0x100000001b3)
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

void sequence_encode(struct sequence *sequence, TracePacket *packet, struct buffer *encoded)
{
	/* traced adds the id itself, and drops a packet that has one. */
	packet->has_trusted_packet_sequence_id = !sequence->target->live;
	packet->trusted_packet_sequence_id = sequence->target->sequence_id;
	if (!packet->has_sequence_flags) {
		packet->has_sequence_flags = true;
		packet->sequence_flags = TracePacket_Flag_NEEDS_STATE;
	}
	encoded->bytes = 0;
	if (!buffer_append_message(encoded, TracePacket_fields, packet)) {
		sequence->failed = true;
		encoded->bytes = 0;
	}
}

void sequence_write(struct sequence *sequence, TracePacket *packet)
{
	sequence_encode(sequence, packet, &sequence->scratch);
	if (sequence->scratch.bytes)
		sequence_write_encoded(sequence, sequence->scratch.data, sequence->scratch.bytes);
	sequence->scratch.bytes = 0;
	buffer_trim(&sequence->scratch);
}

void sequence_write_at(struct sequence *sequence, uint64_t ts_ns, TracePacket *packet)
{
	packet->has_timestamp = true;
	packet->timestamp = ts_ns;
	sequence_write(sequence, packet);
}

void sequence_clear(struct sequence *sequence)
{
	TracePacket packet = { .has_sequence_flags = true,
			       .sequence_flags = TracePacket_Flag_STATE_CLEARED,
			       .has_first_packet_on_sequence = !sequence->written_bytes,
			       .first_packet_on_sequence = true };

	memset(sequence->described, 0, sizeof(sequence->described));
	sequence_write(sequence, &packet);
}

bool sequence_needs(struct sequence *sequence, uint64_t key)
{
	uint64_t *slot = &sequence->described[key % SEQUENCE_REMEMBERED_KEYS];
	bool needed = *slot != key;

	*slot = key;
	return needed;
}

static uint64_t mix(uint64_t bits)
{
	bits = (bits + 1) * GOLDEN_RATIO;
	return bits ^ bits >> 32;
}

uint64_t key_with_number(uint64_t key, uint64_t number)
{
	return mix(mix(key) ^ number);
}

uint64_t key_with_text(uint64_t key, const char *text)
{
	for (key = mix(key); *text; text++)
		key = (key ^ (uint8_t)*text) * FNV_PRIME;
	return mix(key);
}
