/* The line that says what the samples mean. */
#include "exporter/json/line.h"

#include "exporter/json/names.h"
#include "exporter/selection.h"
#include "exporter/sink.h"

static size_t measure_fields(const struct stream *stream)
{
	size_t bytes = 0;

	for (size_t i = 0; stream && i < stream->field_count; i++) {
		const struct gpuring_field *field = stream->fields[i];

		bytes += LINE_FIXED_BYTES +
			 JSON_STRING_BYTES(strlen(field->name) + strlen(field->unit) +
					   strlen(field->group) + strlen(field->description) +
					   strlen(field->formula));
	}
	return bytes;
}

static char *put_field(char *out, const struct stream *stream, size_t position)
{
	const struct gpuring_field *field = stream->fields[position];

	out = line_put_text(out, ",{\"name\":", field->name);
	out = line_put_text(out, ",\"feed\":", selection_feed_name(stream->feed));
	out = line_put_uint(out, ",\"id\":", field->id);
	out = line_put_text(out, ",\"kind\":", json_kind_name(field->kind));
	out = line_put_text(out, ",\"unit\":", field->unit);
	out = line_put_text(out, ",\"group\":", field->group);
	out = line_put_text(out, ",\"description\":", field->description);
	if (field->kind == GPURING_KIND_METRIC)
		out = line_put_text(out, ",\"formula\":", field->formula);
	if (field->kind == GPURING_KIND_CONSTANT)
		out = json_put_exact(line_put(out, ",\"value\":"), field->constant);
	if (field->unconfirmed)
		out = line_put(out, ",\"unconfirmed\":true");
	if (position >= stream->selected_count)
		out = line_put(out, ",\"input\":true");
	return line_put(out, "}");
}

static char *put_fields(char *out, const struct stream *const streams[GPURING_FEED_COUNT])
{
	char *start = out;

	for (size_t feed = 0; feed < GPURING_FEED_COUNT; feed++)
		for (size_t i = 0; streams[feed] && i < streams[feed]->field_count; i++)
			out = put_field(out, streams[feed], i);
	return line_close_list(start, out, "[]");
}

static char *put_feeds(char *out, const struct gpuring_gpu *gpu,
		       const struct stream *const streams[GPURING_FEED_COUNT])
{
	char *start = out;

	for (enum gpuring_feed feed = 0; feed < GPURING_FEED_COUNT; feed++) {
		out = line_put_text(out, ",", selection_feed_name(feed));
		out = line_put_text(out, ":{\"note\":", gpuring_gpu_get_feed(gpu, feed)->note);
		if (streams[feed]) {
			out = line_put_uint(out, ",\"period_ns\":", streams[feed]->period_ns);
			out = line_put_uint(out, ",\"baseline_ns\":", streams[feed]->baseline_ns);
		}
		out = line_put(out, "}");
	}
	return line_close_list(start, out, "{}");
}

void line_write_gpu(struct sink *sink, const struct gpuring_gpu *gpu,
		    const struct stream *const streams[GPURING_FEED_COUNT])
{
	size_t bytes =
		LINE_FIXED_BYTES +
		JSON_STRING_BYTES(strlen(gpu->device) + strlen(gpu->driver) + strlen(gpu->model));

	for (enum gpuring_feed feed = 0; feed < GPURING_FEED_COUNT; feed++)
		bytes += LINE_FIXED_BYTES + measure_fields(streams[feed]) +
			 JSON_STRING_BYTES(strlen(gpuring_gpu_get_feed(gpu, feed)->note));

	char *out = sink_reserve(sink, bytes);
	if (!out)
		return;
	out = line_put_uint(out, "{\"type\":\"gpu\",\"gpu\":", gpu->index);
	out = line_put_text(out, ",\"device\":", gpu->device);
	out = line_put_text(out, ",\"driver\":", gpu->driver);
	out = line_put_text(out, ",\"model\":", gpu->model);
	out = line_put(out, gpu->simulated ? ",\"simulated\":true" : ",\"simulated\":false");
	out = put_feeds(line_put(out, ",\"feeds\":"), gpu, streams);
	out = put_fields(line_put(out, ",\"counters\":"), streams);
	sink_commit(sink, line_put(out, "}\n"));
}
