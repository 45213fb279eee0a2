/* The Perfetto output: packets framed as a trace file, and deflated in batches if asked. */
#include "base/array.h"
#include "base/clock.h"
#include "exporter/perfetto/sequence.h"
#include "exporter/sink.h"

#include <errno.h>
#include <pb_encode.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define MAX_FRAMING_BYTES 6 /* a tag and a 32-bit length */
#define FILE_SEQUENCE_ID 1
/* Perfetto limits a deflated batch to 512 kB. The time bounds what a crash can lose. */
#define BATCH_BYTES ((size_t)128 * 1024)
#define BATCH_NS NS_PER_S

struct trace_file {
	struct output output;
	struct packet_target target;
	struct perfetto_writer *writer;
	bool failed; /* memory ran out */
	struct buffer batch;
	struct buffer deflated;
	uint64_t batch_due_ns;
};

static struct trace_file *file_of(struct output *output)
{
	return CONTAINER_OF(output, struct trace_file, output);
}

/* Returns the length of the record, which needs MAX_FRAMING_BYTES more than the packet. */
static size_t frame_packet(uint8_t *record, const uint8_t *packet, size_t bytes)
{
	pb_ostream_t stream = pb_ostream_from_buffer(record, MAX_FRAMING_BYTES);

	pb_encode_tag(&stream, PB_WT_STRING, Trace_packet_tag);
	pb_encode_varint(&stream, bytes);
	memcpy(record + stream.bytes_written, packet, bytes);
	return stream.bytes_written + bytes;
}

static void write_plain(struct packet_target *target, const uint8_t *packet, size_t bytes)
{
	struct trace_file *file = CONTAINER_OF(target, struct trace_file, target);
	char *record = sink_reserve(file->output.sink, MAX_FRAMING_BYTES + bytes);

	if (record)
		sink_commit(file->output.sink,
			    record + frame_packet((uint8_t *)record, packet, bytes));
}

static void write_packet(struct trace_file *file, const TracePacket *packet)
{
	struct buffer encoded = {};

	if (buffer_append_message(&encoded, TracePacket_fields, packet))
		write_plain(&file->target, encoded.data, encoded.bytes);
	else
		file->failed = true;
	buffer_free(&encoded);
}

static void deflate_batch(struct trace_file *file)
{
	if (!file->batch.bytes)
		return;

	uLongf bytes = compressBound(file->batch.bytes);
	file->deflated.bytes = 0;
	if (buffer_reserve(&file->deflated, bytes) &&
	    compress2(file->deflated.data, &bytes, file->batch.data, file->batch.bytes,
		      Z_BEST_SPEED) == Z_OK) {
		file->deflated.bytes = bytes;
		write_packet(file, &(TracePacket){ .compressed_packets =
							   buffer_as_field(&file->deflated) });
	} else {
		file->failed = true;
	}
	file->batch.bytes = 0;
}

static void write_deflated(struct packet_target *target, const uint8_t *packet, size_t bytes)
{
	struct trace_file *file = CONTAINER_OF(target, struct trace_file, target);
	uint8_t *record = buffer_reserve(&file->batch, MAX_FRAMING_BYTES + bytes);

	if (!record) {
		file->failed = true;
		return;
	}
	if (!file->batch.bytes)
		file->batch_due_ns = boottime_ns() + BATCH_NS;
	file->batch.bytes += frame_packet(record, packet, bytes);
	if (file->batch.bytes >= BATCH_BYTES)
		deflate_batch(file);
}

/* Lets the viewer merge this trace with one that was recorded on another clock. */
static void write_clocks(struct trace_file *file)
{
	ClockReading clocks[] = {
		{ ClockReading_Id_BOOTTIME, boottime_ns() },
		{ ClockReading_Id_MONOTONIC, clock_ns(CLOCK_MONOTONIC) },
		{ ClockReading_Id_REALTIME, clock_ns(CLOCK_REALTIME) },
	};
	ClockSnapshot snapshot = { .clocks = clocks,
				   .clocks_count = ARRAY_SIZE(clocks),
				   .primary_trace_clock = ClockReading_Id_BOOTTIME };

	write_packet(file, &(TracePacket){ .clock_snapshot = &snapshot });
}

static void begin_stream(struct output *output, const struct stream *stream)
{
	perfetto_writer_begin(file_of(output)->writer, stream);
}

static void write_sample(struct output *output, const struct stream *stream,
			 const struct gpuring_sample *sample)
{
	perfetto_writer_sample(file_of(output)->writer, stream, sample);
}

static void write_event(struct output *output, const struct event *event)
{
	perfetto_writer_event(file_of(output)->writer, event);
}

static int flush_file(struct output *output)
{
	struct trace_file *file = file_of(output);

	if (file->batch.bytes && boottime_ns() >= file->batch_due_ns)
		deflate_batch(file);
	return file->failed ? -ENOMEM : sink_flush(file->output.sink);
}

static int close_file(struct output *output)
{
	struct trace_file *file = file_of(output);
	bool complete = file->writer && perfetto_writer_close(file->writer) == 0;

	deflate_batch(file);

	int result = sink_close(file->output.sink);
	if (!result && (file->failed || !complete))
		result = -ENOMEM;
	buffer_free(&file->batch);
	buffer_free(&file->deflated);
	free(file);
	return result;
}

struct output *perfetto_output_open(struct sink *sink, bool deflate)
{
	static const struct output_ops ops = { .begin = begin_stream,
					       .sample = write_sample,
					       .event = write_event,
					       .flush = flush_file,
					       .close = close_file };
	struct trace_file *file = calloc(1, sizeof(*file));

	if (!file) {
		sink_close(sink);
		return nullptr;
	}
	file->output.ops = &ops;
	file->output.sink = sink;
	file->target.write = deflate ? write_deflated : write_plain;
	file->target.sequence_id = FILE_SEQUENCE_ID;
	write_clocks(file);
	file->writer = perfetto_writer_open(&file->target);
	if (!file->writer) {
		close_file(&file->output);
		return nullptr;
	}
	return &file->output;
}
