#include "exporter/perfetto/counters.h"

#include "exporter/perfetto/descriptor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "entries are stored a word at a time");

#define TAG(field, wire_type) ((field) << 3 | (wire_type))
#define VARINT_MORE 0x80U
#define MAX_VARINT_BYTES 10
#define ENTRY_HEADER_BYTES 2 /* its tag and its length */
#define MAX_ENTRY_BYTES (sizeof(uint64_t) + MAX_VARINT_BYTES)
#define ENVELOPE_BYTES 32 /* more than the fields before the entries, or those after them */
#define MAX_COUNTER_ID ((UINT32_C(1) << 28) - 1) /* so that an entry's prefix fits a word */

enum run {
	RUN_VALUES,	  /* the latest sample was not 0 */
	RUN_ZERO_WRITTEN, /* it was 0, and has an entry */
	RUN_ZERO_OMITTED, /* it was 0, and has none */
	RUN_UNKNOWN,	  /* no sample has had a value yet */
};

struct column {
	uint64_t prefix;   /* an entry up to its value, its length left 0 */
	uint32_t position; /* among a sample's values */
	uint8_t prefix_bytes;
	uint8_t run;
	bool whole; /* written as an integer */
};

/* A packet's entries, with room for the rest of it on both sides. */
struct entries {
	uint8_t *start;
	uint8_t *end;
};

struct counters {
	struct sequence *sequence;
	const struct stream *stream;
	struct buffer reminder; /* a packet with the brief descriptor, encoded once */
	uint8_t *memory;
	struct entries waiting; /* of the latest sample */
	uint8_t *spare;
	uint64_t waiting_ns;
	bool flushed; /* the latest sample has a packet already */
	size_t column_count;
	struct column columns[];
};

static inline uint8_t *put_varint(uint8_t *out, uint64_t value)
{
	for (; value >= VARINT_MORE; value >>= 7)
		*out++ = (uint8_t)(value | VARINT_MORE);
	*out++ = (uint8_t)value;
	return out;
}

static inline uint8_t *put_field(uint8_t *out, uint32_t field, uint64_t value)
{
	return put_varint(put_varint(out, TAG(field, PB_WT_VARINT)), value);
}

/* Counts are noisy, so a loop over their bytes would mispredict: spread up to four at once. */
static inline uint8_t *put_count(uint8_t *out, uint64_t count)
{
	if (count >> 28)
		return put_varint(out, count);

	uint32_t bits = (uint32_t)count;
	bits = (bits & 0x3fff) | (bits & 0xfffc000) << 2;
	bits = (bits & 0x7f007f) | (bits & 0x3f803f80) << 1;

	unsigned last_byte = (31 - (unsigned)__builtin_clz(bits | 1)) / 8;
	bits |= UINT32_C(0x808080) >> (24 - 8 * last_byte);
	memcpy(out, &bits, sizeof(bits));
	return out + last_byte + 1;
}

static inline uint8_t *put_entry(uint8_t *restrict out, const struct column *column, double value)
{
	uint8_t *value_start = out + column->prefix_bytes;
	uint8_t *end = value_start + sizeof(value);

	memcpy(out, &column->prefix, sizeof(column->prefix));
	if (column->whole)
		end = put_count(value_start, (uint64_t)(int64_t)value);
	else
		memcpy(value_start, &value, sizeof(value));
	out[1] = (uint8_t)(end - out - ENTRY_HEADER_BYTES);
	return end;
}

static uint64_t descriptor_iid(const struct counters *counters)
{
	return (uint64_t)counters->stream->position + 1;
}

static void write_waiting(struct counters *counters)
{
	const struct packet_target *target = counters->sequence->target;
	uint8_t *start = counters->waiting.start;
	uint8_t *end = counters->waiting.end;
	uint8_t head[ENVELOPE_BYTES];

	if (counters->flushed && start == end)
		return;
	if (counters->stream->gpu->index)
		end = put_field(end, GpuCounterEvent_gpu_id_tag, counters->stream->gpu->index);

	uint8_t *head_end = put_field(head, TracePacket_timestamp_tag, counters->waiting_ns);
	if (target->live) {
		end = put_field(end, GpuCounterEvent_counter_descriptor_iid_tag,
				descriptor_iid(counters));
		head_end = put_field(head_end, TracePacket_sequence_flags_tag,
				     TracePacket_Flag_NEEDS_STATE);
	} else {
		head_end = put_field(head_end, TracePacket_trusted_packet_sequence_id_tag,
				     target->sequence_id);
	}
	head_end = put_varint(head_end, TAG(TracePacket_gpu_counter_event_tag, PB_WT_STRING));
	head_end = put_varint(head_end, (uint64_t)(end - start));
	start -= head_end - head;
	memcpy(start, head, (size_t)(head_end - head));
	sequence_write_encoded(counters->sequence, start, (size_t)(end - start));
}

void counters_add(struct counters *counters, uint64_t ts_ns, const double *values)
{
	struct column *columns_end = counters->columns + counters->column_count;
	uint8_t *previous = counters->waiting.end;
	uint8_t *start = counters->spare;
	uint8_t *out = start;

	for (struct column *column = counters->columns; column < columns_end; column++) {
		double value = values[column->position];

		if (islessgreater(value, 0)) {
			if (column->run >= RUN_ZERO_OMITTED)
				previous = put_entry(previous, column, 0);
			out = put_entry(out, column, value);
			column->run = RUN_VALUES;
		} else if (column->run == RUN_ZERO_WRITTEN) {
			column->run = RUN_ZERO_OMITTED;
		} else if (column->run == RUN_VALUES ||
			   (column->run == RUN_UNKNOWN && value == 0)) {
			out = put_entry(out, column, 0);
			column->run = RUN_ZERO_WRITTEN;
		}
	}
	counters->waiting.end = previous;
	write_waiting(counters);
	counters->spare = counters->waiting.start;
	counters->waiting = (struct entries){ start, out };
	counters->waiting_ns = ts_ns;
	counters->flushed = false;
}

void counters_flush(struct counters *counters)
{
	write_waiting(counters);
	counters->waiting.end = counters->waiting.start;
	counters->flushed = true;
}

void counters_repeat_zeros(struct counters *counters)
{
	for (size_t i = 0; i < counters->column_count; i++) {
		struct column *column = &counters->columns[i];

		if (column->run == RUN_ZERO_OMITTED) {
			counters->waiting.end = put_entry(counters->waiting.end, column, 0);
			column->run = RUN_ZERO_WRITTEN;
		}
	}
}

static struct buffer build_descriptor(struct counters *counters, enum descriptor_style style)
{
	const struct stream *stream = counters->stream;
	struct buffer descriptor = {};

	for (size_t i = 0; i < counters->column_count; i++)
		descriptor_add_counter(&descriptor, stream->gpu,
				       stream->fields[counters->columns[i].position], style);
	descriptor_add_groups(&descriptor);
	counters->sequence->failed |= descriptor.failed;
	return descriptor;
}

/* Every viewer reads this form, but only once in a trace. Android's tools want it at time 0. */
static void write_inline_descriptor(struct counters *counters)
{
	struct buffer descriptor = build_descriptor(counters, DESCRIPTOR_FULL);
	GpuCounterEvent event = { .counter_descriptor = buffer_as_field(&descriptor),
				  .has_gpu_id = true,
				  .gpu_id = (int32_t)counters->stream->gpu->index };

	sequence_write_at(counters->sequence, 0, &(TracePacket){ .gpu_counter_event = &event });
	buffer_free(&descriptor);
}

/* This form may be repeated, which keeps the names in a trace that wraps. */
static void encode_interned_descriptor(struct counters *counters, enum descriptor_style style,
				       struct buffer *packet)
{
	struct buffer descriptor = build_descriptor(counters, style);
	InternedCounterDescriptor interned = {
		.iid = descriptor_iid(counters),
		.counter_descriptor = buffer_as_field(&descriptor),
		.gpu_id = (int32_t)counters->stream->gpu->index,
	};
	InternedData data = { .gpu_counter_descriptors = &interned };

	sequence_encode(counters->sequence, &(TracePacket){ .interned_data = &data }, packet);
	buffer_free(&descriptor);
}

void counters_describe(struct counters *counters)
{
	sequence_write_encoded(counters->sequence, counters->reminder.data,
			       counters->reminder.bytes);
}

static void introduce(struct counters *counters)
{
	const struct packet_target *target = counters->sequence->target;

	/* An earlier exporter may have used up the inline form. */
	if (target->joined_late) {
		encode_interned_descriptor(counters, DESCRIPTOR_FULL, &counters->reminder);
		counters_describe(counters);
		buffer_free(&counters->reminder);
	} else {
		write_inline_descriptor(counters);
	}
	if (target->live)
		encode_interned_descriptor(counters, DESCRIPTOR_BRIEF, &counters->reminder);
	if (target->live && !target->joined_late)
		counters_describe(counters);
}

static void add_column(struct counters *counters, uint32_t position)
{
	const struct stream *stream = counters->stream;
	const struct gpuring_field *field = stream->fields[position];
	uint32_t id = descriptor_counter_id(stream->gpu, field);
	uint8_t prefix[sizeof(uint64_t)] = { TAG(GpuCounterEvent_counters_tag, PB_WT_STRING) };

	if (!descriptor_has_track(field) || id > MAX_COUNTER_ID)
		return;

	struct column *column = &counters->columns[counters->column_count++];
	uint8_t *end = put_field(prefix + ENTRY_HEADER_BYTES, GpuCounterValue_counter_id_tag, id);

	column->whole = field->kind == GPURING_KIND_TOTAL || field->kind == GPURING_KIND_STATE;
	*end++ = column->whole ? TAG(GpuCounterValue_int_value_tag, PB_WT_VARINT)
			       : TAG(GpuCounterValue_double_value_tag, PB_WT_64BIT);
	memcpy(&column->prefix, prefix, sizeof(prefix));
	column->prefix_bytes = (uint8_t)(end - prefix);
	column->position = position;
	/* What the device feed cannot read gets no baseline, and so no track that shows 0. */
	column->run = stream->feed == GPURING_FEED_DEVICE ? RUN_UNKNOWN : RUN_ZERO_OMITTED;
}

struct counters *counters_open(struct sequence *sequence, const struct stream *stream)
{
	size_t packet_bytes = 2 * ENVELOPE_BYTES + stream->selected_count * MAX_ENTRY_BYTES;
	struct counters *counters =
		calloc(1, sizeof(*counters) + stream->selected_count * sizeof(struct column));
	uint8_t *memory = malloc(2 * packet_bytes);

	if (!counters || !memory) {
		free(counters);
		free(memory);
		return nullptr;
	}
	counters->sequence = sequence;
	counters->stream = stream;
	counters->memory = memory;
	counters->waiting.start = counters->waiting.end = memory + ENVELOPE_BYTES;
	counters->spare = counters->waiting.start + packet_bytes;
	counters->waiting_ns = stream->baseline_ns;
	for (uint32_t position = 0; position < stream->selected_count; position++)
		add_column(counters, position);
	introduce(counters);
	counters_repeat_zeros(counters); /* the baseline */
	return counters;
}

void counters_close(struct counters *counters)
{
	counters_repeat_zeros(counters);
	write_waiting(counters);
	buffer_free(&counters->reminder);
	free(counters->memory);
	free(counters);
}
