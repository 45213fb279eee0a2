#include "tests/faults/replay.h"

#include "base/text.h"
#include "exporter/perfetto/trace.pb.h"
#include "exporter/selection.h"

#include <json-c/json.h>
#include <math.h>
#include <pb_decode.h>
#include <stdio.h>
#include <string.h>

static json_object *member(json_object *object, const char *key)
{
	return json_object_object_get(object, key);
}

static uint64_t number(json_object *object, const char *key)
{
	return (uint64_t)json_object_get_int64(member(object, key));
}

static void add_line(struct sums *sums, json_object *line, enum gpuring_feed feed)
{
	const char *type = json_object_get_string(member(line, "type"));
	uint64_t dur_ns = number(line, "dur_ns");
	uint64_t value = number(member(line, "values"), audit_field(feed));

	if (strcmp(type, "gpu") == 0) {
		sums->start_ns = sums->end_ns = number(
			member(member(line, "feeds"), selection_feed_name(feed)), "baseline_ns");
	} else if (strcmp(type, "gap") == 0) {
		sums_add(sums, number(line, "ts_ns"), dur_ns, dur_ns, 0);
	} else if (strcmp(type, "process") == 0 && number(line, "ts_ns") == sums->end_ns) {
		sums->total += value;
	} else if (strcmp(type, "sample") == 0 || strcmp(type, "process") == 0) {
		sums_add(sums, number(line, "ts_ns"), dur_ns, number(line, "unmeasured_ns"),
			 (double)value);
	}
}

struct sums replay_json(const char *path, enum gpuring_feed feed)
{
	struct sums sums = {};
	FILE *file = fopen(path, "re");
	char *text = nullptr;

	assert_non_null(file);
	for (size_t capacity = 0; getline(&text, &capacity, file) > 0;) {
		json_object *line = json_tokener_parse(text);

		assert_non_null(line);
		add_line(&sums, line, feed);
		json_object_put(line);
	}
	free(text);
	fclose(file);
	return sums;
}

/* A protobuf field: a number, or else the bytes of a text or a message. */
struct field {
	uint64_t number;
	const uint8_t *bytes;
	size_t length;
};

/* Finds the next field with that tag, and moves `message` past it. */
static bool next_field(struct field *message, uint32_t wanted, struct field *field)
{
	pb_istream_t stream = pb_istream_from_buffer(message->bytes, message->length);
	pb_wire_type_t type;
	uint32_t tag = 0;

	for (bool ended; tag != wanted;) {
		*field = (struct field){};
		if (!stream.bytes_left)
			return false;
		assert_true(pb_decode_tag(&stream, &type, &tag, &ended));
		assert_true(type == PB_WT_64BIT ? pb_decode_fixed64(&stream, &field->number)
						: pb_decode_varint(&stream, &field->number));
		if (type != PB_WT_STRING)
			continue;
		field->bytes = stream.state;
		field->length = (size_t)field->number;
		assert_true(pb_read(&stream, nullptr, field->length));
	}
	*message = (struct field){ .bytes = stream.state, .length = stream.bytes_left };
	return true;
}

/* Zeroed if there is none. */
static struct field first_field(struct field message, uint32_t tag)
{
	struct field field;

	next_field(&message, tag, &field);
	return field;
}

static void add_track_event(struct sums *sums, struct field event)
{
	static const char wanted[] = "unmeasured_ns";
	uint64_t bits = first_field(event, TrackEvent_double_counter_value_tag).number;
	double value;

	memcpy(&value, &bits, sizeof(value));
	sums->total += (uint64_t)value;
	for (struct field note; next_field(&event, TrackEvent_debug_annotations_tag, &note);) {
		struct field name = first_field(note, DebugAnnotation_name_tag);

		if (name.length == strlen(wanted) && memcmp(name.bytes, wanted, name.length) == 0)
			sums->unmeasured_ns +=
				first_field(note, DebugAnnotation_uint_value_tag).number;
	}
}

static void add_counters(struct sums *sums, uint64_t ts_ns, struct field event)
{
	assert_true(ts_ns >= sums->end_ns);
	sums->start_ns = sums->start_ns ? sums->start_ns : ts_ns;
	sums->end_ns = ts_ns;
	for (struct field counter; next_field(&event, GpuCounterEvent_counters_tag, &counter);)
		sums->total += first_field(counter, GpuCounterValue_int_value_tag).number;
}

struct sums replay_trace(const char *path)
{
	struct sums sums = {};
	FILE *file = fopen(path, "re");

	assert_non_null(file);
	fseek(file, 0, SEEK_END);

	size_t length = (size_t)ftell(file);
	uint8_t *content = malloc(length);
	fseek(file, 0, SEEK_SET);
	assert_int_equal(fread(content, 1, length, file), length);
	fclose(file);

	struct field trace = { .bytes = content, .length = length };
	for (struct field packet; next_field(&trace, Trace_packet_tag, &packet);) {
		struct field counters = first_field(packet, TracePacket_gpu_counter_event_tag);

		add_track_event(&sums, first_field(packet, TracePacket_track_event_tag));
		if (counters.bytes)
			add_counters(&sums, first_field(packet, TracePacket_timestamp_tag).number,
				     counters);
	}
	free(content);
	sums.measured_ns = sums.end_ns - sums.start_ns - sums.unmeasured_ns;
	/* With processes, each count is on a client's track and on its cgroup's. */
	sums.total /= sums.end_ns ? 1 : 2;
	return sums;
}

struct sums replay_page(char *text)
{
	struct sums sums = {};

	for (const char *line; (line = strsep(&text, "\n")) && *line;) {
		double value = strtod(strrchr(line, ' '), nullptr);
		uint64_t ns = (uint64_t)llround(value * (double)NS_PER_S);

		if (text_starts_with(line, "gpuring_measured_seconds_total"))
			sums.measured_ns += ns;
		else if (text_starts_with(line, "gpuring_gap_seconds_total"))
			sums.unmeasured_ns += ns;
		else if (text_starts_with(line, "gpuring_hardware_events_total"))
			sums.total += (uint64_t)value;
		else if (line[0] != '#' && strstr(line, "engine_busy_seconds_total"))
			sums.total += ns;
	}
	return sums;
}
