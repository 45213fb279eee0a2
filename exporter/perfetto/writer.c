#include "exporter/perfetto/writer.h"

#include "base/array.h"
#include "base/clock.h"
#include "exporter/perfetto/events.h"
#include "exporter/perfetto/feed.h"

#include <errno.h>
#include <stdlib.h>

/* A wrapped trace is readable from the first refresh that survived, so these bound what is lost. */
#define REFRESH_NS NS_PER_S
#define REFRESH_BYTES (UINT64_C(128) * 1024)
#define MIN_DATA_PER_REFRESH_BYTE 8

struct perfetto_writer {
	struct sequence sequence;
	struct feed **feeds; /* by the stream's position; NULL until it begins */
	size_t feed_count;
	struct buffer gpu_names; /* a GpuInfo, in which a GPU's position is its index */
	uint32_t gpu_count;
	bool gpus_written;
	uint64_t refreshed_ns;
	uint64_t next_refresh_bytes;
};

struct perfetto_writer *perfetto_writer_open(struct packet_target *target)
{
	struct perfetto_writer *writer = calloc(1, sizeof(*writer));

	if (!writer)
		return nullptr;
	writer->sequence.target = target;
	writer->refreshed_ns = boottime_ns();
	writer->next_refresh_bytes = REFRESH_BYTES;
	sequence_clear(&writer->sequence);
	return writer;
}

void perfetto_writer_name_gpu(struct perfetto_writer *writer, const struct gpuring_gpu *gpu)
{
	struct label label = feed_label_gpu(gpu);

	for (; writer->gpu_count <= gpu->index; writer->gpu_count++) {
		GpuName name = { .name = writer->gpu_count == gpu->index ? label.text : nullptr };

		if (!buffer_append_message(&writer->gpu_names, GpuInfo_fields,
					   &(GpuInfo){ .gpus = &name, .gpus_count = 1 }))
			writer->sequence.failed = true;
		writer->gpus_written = false;
	}
}

static void write_gpu_names(struct perfetto_writer *writer)
{
	if (writer->gpu_count)
		sequence_write(&writer->sequence,
			       &(TracePacket){ .gpu_info = buffer_as_field(&writer->gpu_names) });
	writer->gpus_written = true;
}

static bool make_room_for(struct perfetto_writer *writer, size_t position)
{
	while (writer->feed_count <= position) {
		struct feed **feeds =
			array_grow(writer->feeds, writer->feed_count, sizeof(struct feed *));

		if (!feeds)
			return false;
		writer->feeds = feeds;
		feeds[writer->feed_count++] = nullptr;
	}
	return true;
}

void perfetto_writer_begin(struct perfetto_writer *writer, const struct stream *stream)
{
	perfetto_writer_name_gpu(writer, stream->gpu);
	if (!writer->gpus_written)
		write_gpu_names(writer);
	if (make_room_for(writer, stream->position)) {
		writer->feeds[stream->position] = feed_open(&writer->sequence, stream);
		if (writer->feeds[stream->position])
			return;
	}
	writer->sequence.failed = true;
}

void perfetto_writer_sample(struct perfetto_writer *writer, const struct stream *stream,
			    const struct gpuring_sample *sample)
{
	if (stream->position < writer->feed_count && writer->feeds[stream->position])
		feed_add(writer->feeds[stream->position], sample);
}

void perfetto_writer_event(struct perfetto_writer *writer, const struct event *event)
{
	events_write(&writer->sequence, event);
}

static void for_each_feed(struct perfetto_writer *writer, void (*act)(struct feed *feed))
{
	for (size_t i = 0; i < writer->feed_count; i++)
		if (writer->feeds[i])
			act(writer->feeds[i]);
}

void perfetto_writer_flush(struct perfetto_writer *writer)
{
	for_each_feed(writer, feed_flush);
}

static void repeat_names(struct perfetto_writer *writer, uint64_t now_ns)
{
	struct sequence *sequence = &writer->sequence;
	uint64_t start_bytes = sequence->written_bytes;

	sequence_clear(sequence);
	write_gpu_names(writer);
	for_each_feed(writer, feed_describe);

	uint64_t cost_bytes = sequence->written_bytes - start_bytes;
	writer->next_refresh_bytes = sequence->written_bytes +
				     MAX(REFRESH_BYTES, MIN_DATA_PER_REFRESH_BYTE * cost_bytes);
	writer->refreshed_ns = now_ns;
}

void perfetto_writer_restart(struct perfetto_writer *writer)
{
	repeat_names(writer, boottime_ns());
	for_each_feed(writer, feed_repeat_zeros);
}

void perfetto_writer_refresh(struct perfetto_writer *writer, uint64_t now_ns)
{
	if (writer->sequence.written_bytes >= writer->next_refresh_bytes ||
	    now_ns >= writer->refreshed_ns + REFRESH_NS)
		repeat_names(writer, now_ns);
}

int perfetto_writer_close(struct perfetto_writer *writer)
{
	for_each_feed(writer, feed_close);

	int result = writer->sequence.failed ? -ENOMEM : 0;
	buffer_free(&writer->sequence.scratch);
	buffer_free(&writer->gpu_names);
	free(writer->feeds);
	free(writer);
	return result;
}
