/* JSON lines, format 1: see docs/formats.md. */
#include "exporter/output.h"

#include "base/array.h"
#include "exporter/json/line.h"
#include "exporter/json/values.h"
#include "exporter/selection.h"
#include "exporter/sink.h"

#include <errno.h>
#include <stdlib.h>

struct json_stream {
	const struct stream *stream;
	struct json_values values;
};

struct json_output {
	struct output output;
	struct json_stream *streams; /* by position */
	size_t stream_count;
	size_t described_count;
	int error;
};

static struct json_output *json_of(struct output *output)
{
	return CONTAINER_OF(output, struct json_output, output);
}

static void begin_stream(struct output *output, const struct stream *stream)
{
	struct json_output *json = json_of(output);

	if (json->error)
		return;

	struct json_stream *streams =
		array_grow(json->streams, json->stream_count, sizeof(*streams));
	if (!streams) {
		json->error = -ENOMEM;
		return;
	}
	json->streams = streams;
	streams[json->stream_count].stream = stream;
	json->error = json_values_prepare(&streams[json->stream_count++].values, stream);
}

/* Put off until all streams have begun, because one line covers all those of a GPU. */
static void describe_gpus(struct json_output *json)
{
	while (json->described_count < json->stream_count) {
		const struct gpuring_gpu *gpu = json->streams[json->described_count].stream->gpu;
		const struct stream *by_feed[GPURING_FEED_COUNT] = {};

		for (; json->described_count < json->stream_count; json->described_count++) {
			const struct stream *stream = json->streams[json->described_count].stream;

			if (stream->gpu != gpu)
				break;
			by_feed[stream->feed] = stream;
		}
		line_write_gpu(json->output.sink, gpu, by_feed);
	}
}

static char *put_losses(char *out, const struct gpuring_sample *sample)
{
	if (sample->unmeasured_ns && sample->type != GPURING_SAMPLE_GAP)
		out = line_put_uint(out, ",\"unmeasured_ns\":", sample->unmeasured_ns);
	if (sample->unmeasured_ns || sample->type == GPURING_SAMPLE_GAP)
		out = line_put_text(out, ",\"cause\":", gpuring_cause_name(sample->cause));
	if (sample->missed_ticks)
		out = line_put_uint(out, ",\"missed_ticks\":", sample->missed_ticks);
	if (sample->lost_records)
		out = line_put_uint(out, ",\"lost_records\":", sample->lost_records);
	return out;
}

static char *put_owner(char *out, const struct gpuring_sample *sample)
{
	const struct gpuring_owner *owner = sample->owner;

	out = line_put_uint(out, ",\"id\":", owner->id);
	if (sample->type == GPURING_SAMPLE_CLIENT) {
		out = json_put_int(line_put(out, ",\"pid\":"), owner->pid);
		out = line_put_text(out, ",\"name\":", owner->name);
	}
	out = line_put_text(out, ",\"cgroup\":", owner->cgroup);
	return owner->gone ? line_put(out, ",\"gone\":true") : out;
}

static void write_sample(struct output *output, const struct stream *stream,
			 const struct gpuring_sample *sample)
{
	static const char *const openings[] = {
		[GPURING_SAMPLE_VALUES] = "{\"type\":\"sample\",\"gpu\":",
		[GPURING_SAMPLE_GAP] = "{\"type\":\"gap\",\"gpu\":",
		[GPURING_SAMPLE_CLIENT] = "{\"type\":\"process\",\"gpu\":",
		[GPURING_SAMPLE_CGROUP] = "{\"type\":\"cgroup\",\"gpu\":",
	};
	struct json_output *json = json_of(output);
	const struct gpuring_owner *owner = sample->owner;

	if (json->error || sample->type >= ARRAY_SIZE(openings))
		return;
	describe_gpus(json);

	const struct json_values *values = &json->streams[stream->position].values;
	size_t owner_length = owner ? strlen(owner->name) + strlen(owner->cgroup) : 0;
	char *out = sink_reserve(output->sink, LINE_FIXED_BYTES + values->max_bytes +
						       JSON_STRING_BYTES(owner_length));
	if (!out)
		return;
	out = line_put_uint(out, openings[sample->type], stream->gpu->index);
	if (!owner)
		out = line_put_text(out, ",\"feed\":", selection_feed_name(stream->feed));
	out = put_losses(line_put_interval(out, sample->ts_ns, sample->dur_ns), sample);
	if (owner)
		out = put_owner(out, sample);
	if (sample->type != GPURING_SAMPLE_GAP)
		out = json_values_put(line_put(out, ",\"values\":"), values, stream,
				      sample->values);
	sink_commit(output->sink, line_put(out, "}\n"));
}

static void write_event(struct output *output, const struct event *event)
{
	describe_gpus(json_of(output));

	char *out = sink_reserve(output->sink, line_measure_event(event));
	if (out)
		sink_commit(output->sink, line_put_event(out, event));
}

static int flush_output(struct output *output)
{
	struct json_output *json = json_of(output);

	describe_gpus(json);
	return json->error ? json->error : sink_flush(output->sink);
}

static int close_output(struct output *output)
{
	struct json_output *json = json_of(output);

	describe_gpus(json);

	int error = sink_close(output->sink);
	if (json->error)
		error = json->error;
	for (size_t i = 0; i < json->stream_count; i++)
		json_values_free(&json->streams[i].values);
	free(json->streams);
	free(json);
	return error;
}

struct output *json_output_open(struct sink *sink)
{
	static const struct output_ops ops = { .begin = begin_stream,
					       .sample = write_sample,
					       .event = write_event,
					       .flush = flush_output,
					       .close = close_output };
	struct json_output *json = calloc(1, sizeof(*json));

	if (!json) {
		sink_close(sink);
		return nullptr;
	}
	json->output = (struct output){ .ops = &ops, .sink = sink };

	char *out = sink_reserve(sink, LINE_FIXED_BYTES);
	if (out)
		sink_commit(sink, line_put_header(out));
	return &json->output;
}
