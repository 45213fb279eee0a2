#include "exporter/perfetto/tracks.h"

#include "base/array.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

struct label label_from(const char *text)
{
	struct label label;

	text_printable(label.text, sizeof(label.text), text);
	return label;
}

struct label label_format(const char *format, ...)
{
	char text[LABEL_BYTES];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	return label_from(text);
}

/* An empty name is left out, so that it cannot replace one from another source. */
static char *optional_name(struct label *label, const char *name)
{
	*label = label_from(name);
	return *name ? label->text : nullptr;
}

static void describe(struct sequence *sequence, TrackDescriptor *track)
{
	sequence_write(sequence, &(TracePacket){ .track_descriptor = track });
}

uint64_t track_process(struct sequence *sequence, int32_t pid, const char *name)
{
	uint64_t uuid = key_with_number(key_with_text(TRACK_ROOT, "process"), (uint64_t)pid);
	struct label label;

	if (pid <= 0)
		return TRACK_ROOT;
	if (sequence_needs(sequence, key_with_text(uuid, name))) {
		ProcessDescriptor process = { .pid = pid,
					      .process_name = optional_name(&label, name) };

		describe(sequence, &(TrackDescriptor){ .uuid = uuid, .process = &process });
	}
	return uuid;
}

uint64_t track_thread(struct sequence *sequence, int32_t pid, int32_t tid, const char *name)
{
	uint64_t uuid = key_with_number(key_with_text((uint64_t)pid, "thread"), (uint64_t)tid);
	struct label label;

	if (pid <= 0 || tid <= 0)
		return TRACK_ROOT;
	if (sequence_needs(sequence, key_with_text(uuid, name))) {
		ThreadDescriptor thread = { .pid = pid,
					    .tid = tid,
					    .thread_name = optional_name(&label, name) };

		describe(sequence, &(TrackDescriptor){ .uuid = uuid, .thread = &thread });
	}
	return uuid;
}

static uint64_t named_track(struct sequence *sequence, uint64_t parent, const char *name,
			    uint64_t distinction, CounterDescriptor *counter)
{
	uint64_t uuid = key_with_text(key_with_number(parent, distinction), name);

	if (sequence_needs(sequence, uuid)) {
		struct label label = label_from(name);

		describe(sequence, &(TrackDescriptor){ .uuid = uuid,
						       .name = label.text,
						       .has_parent_uuid = parent != TRACK_ROOT,
						       .parent_uuid = parent,
						       .counter = counter });
	}
	return uuid;
}

uint64_t track_child(struct sequence *sequence, uint64_t parent, const char *name,
		     uint64_t distinction)
{
	return named_track(sequence, parent, name, distinction, nullptr);
}

uint64_t track_counter(struct sequence *sequence, uint64_t parent, const char *name,
		       const char *unit)
{
	return named_track(sequence, parent, name, key_with_text(TRACK_ROOT, unit),
			   &(CounterDescriptor){ .unit_name = (char *)unit });
}

struct annotation_texts {
	struct label name;
	struct label value;
};

static DebugAnnotation annotate(const struct event_argument *argument,
				struct annotation_texts *texts)
{
	DebugAnnotation annotation = { .name = texts->name.text };

	texts->name = label_from(*argument->name ? argument->name : "unnamed");
	switch (argument->type) {
	case EVENT_INT:
		annotation.has_int_value = true;
		annotation.int_value = argument->as_int;
		break;
	case EVENT_UINT:
		annotation.has_uint_value = true;
		annotation.uint_value = argument->as_uint;
		break;
	case EVENT_DOUBLE:
		annotation.has_double_value = true;
		annotation.double_value = argument->as_double;
		break;
	case EVENT_STRING:
		texts->value = label_from(argument->as_string);
		annotation.string_value = texts->value.text;
		break;
	}
	return annotation;
}

static void write_event(struct sequence *sequence, uint64_t ts_ns, TrackEvent *event)
{
	sequence_write_at(sequence, ts_ns, &(TracePacket){ .track_event = event });
}

static void write_start(struct sequence *sequence, uint64_t track, const struct slice *slice,
			TrackEvent_Type type)
{
	struct annotation_texts texts[EVENT_MAX_ARGUMENTS];
	DebugAnnotation annotations[EVENT_MAX_ARGUMENTS];
	struct label name = label_from(slice->name);
	TrackEvent begin = {
		.type = type,
		.track_uuid = track,
		.name = name.text,
		.debug_annotations = annotations,
		.debug_annotations_count =
			(pb_size_t)MIN(slice->argument_count, EVENT_MAX_ARGUMENTS),
	};

	for (size_t i = 0; i < begin.debug_annotations_count; i++)
		annotations[i] = annotate(&slice->arguments[i], &texts[i]);
	write_event(sequence, slice->end_ns - slice->dur_ns, &begin);
}

void track_write_begin(struct sequence *sequence, uint64_t track, const char *name, uint64_t ts_ns)
{
	write_start(sequence, track, &(struct slice){ .name = name, .end_ns = ts_ns },
		    TrackEvent_Type_BEGIN);
}

void track_write_end(struct sequence *sequence, uint64_t track, uint64_t ts_ns)
{
	write_event(sequence, ts_ns,
		    &(TrackEvent){ .type = TrackEvent_Type_END, .track_uuid = track });
}

void track_write_slice(struct sequence *sequence, uint64_t track, const struct slice *slice)
{
	write_start(sequence, track, slice,
		    slice->dur_ns ? TrackEvent_Type_BEGIN : TrackEvent_Type_INSTANT);
	if (slice->dur_ns)
		track_write_end(sequence, track, slice->end_ns);
}

void track_write_value(struct sequence *sequence, uint64_t track, uint64_t ts_ns, double value)
{
	write_event(sequence, ts_ns,
		    &(TrackEvent){ .type = TrackEvent_Type_COUNTER,
				   .track_uuid = track,
				   .has_double_counter_value = true,
				   .double_counter_value = value });
}

void track_write_memory(struct sequence *sequence, const struct gpuring_gpu *gpu, int32_t pid,
			uint64_t ts_ns, double bytes)
{
	GpuMemTotalEvent event = { .gpu_id = gpu->index,
				   .pid = (uint32_t)pid,
				   .size = (uint64_t)bytes };

	sequence_write_at(sequence, ts_ns, &(TracePacket){ .gpu_mem_total_event = &event });
}
