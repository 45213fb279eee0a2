#include "exporter/perfetto/events.h"

#include "base/array.h"
#include "exporter/perfetto/tracks.h"

#include <inttypes.h>
#include <string.h>

/* The viewer's times are signed, and it adds durations to them. */
#define MAX_TIME_NS (UINT64_C(1) << 62)
#define SLICE_COUNT_BITS 40

static void intern(struct sequence *sequence, InternedData *data)
{
	sequence_write(sequence, &(TracePacket){ .interned_data = data });
}

static void intern_name(struct sequence *sequence, uint64_t iid, struct label name)
{
	InternedName interned = { .iid = iid, .name = name.text };

	intern(sequence, &(InternedData){ .gpu_specifications = &interned });
}

static uint64_t intern_context(struct sequence *sequence, int32_t pid)
{
	InternedContext context = { .iid = (uint64_t)(uint32_t)pid + 1, .pid = pid };

	if (sequence_needs(sequence, key_with_text(context.iid, "context")))
		intern(sequence, &(InternedData){ .graphics_contexts = &context });
	return context.iid;
}

/* Queues of all processes are listed together, so each one's name says whose it is. */
static uint64_t intern_queue(struct sequence *sequence, const struct event *event)
{
	uint64_t owner = key_with_text((uint64_t)event->pid, event->process);
	uint64_t iid = key_with_text(owner, event->track);

	if (sequence_needs(sequence, iid))
		intern_name(sequence, iid,
			    label_format("%s (%s %" PRId32 ")", event->track, event->process,
					 event->pid));
	return iid;
}

static uint64_t intern_stage(struct sequence *sequence, const char *name)
{
	uint64_t iid = key_with_text(key_with_text(TRACK_ROOT, "stage"), name);

	if (sequence_needs(sequence, iid))
		intern_name(sequence, iid, label_from(name));
	return iid;
}

static struct label label_value(const struct event_argument *argument)
{
	switch (argument->type) {
	case EVENT_INT:
		return label_format("%" PRId64, argument->as_int);
	case EVENT_UINT:
		return label_format("%" PRIu64, argument->as_uint);
	case EVENT_DOUBLE:
		return label_format("%.15g", argument->as_double);
	default:
		return label_from(argument->as_string);
	}
}

static void write_render_stage(struct sequence *sequence, const struct event *event,
			       const struct slice *slice)
{
	struct label names[EVENT_MAX_ARGUMENTS];
	struct label values[EVENT_MAX_ARGUMENTS];
	RenderStageArgument arguments[EVENT_MAX_ARGUMENTS];
	GpuRenderStageEvent stage = {
		.event_id = (uint64_t)sequence->target->sequence_id << SLICE_COUNT_BITS |
			    ++sequence->slice_count,
		.duration = slice->dur_ns,
		.submission_id = event->submission_id,
		.extra_data = arguments,
		.extra_data_count = (pb_size_t)MIN(event->argument_count, EVENT_MAX_ARGUMENTS),
	};

	stage.context = intern_context(sequence, event->pid);
	stage.hw_queue_iid = intern_queue(sequence, event);
	stage.stage_iid = intern_stage(sequence, event->name);
	for (size_t i = 0; i < stage.extra_data_count; i++) {
		names[i] = label_from(event->arguments[i].name);
		values[i] = label_value(&event->arguments[i]);
		arguments[i] = (RenderStageArgument){ names[i].text, values[i].text };
	}
	sequence_write_at(sequence, slice->end_ns - slice->dur_ns,
			  &(TracePacket){ .gpu_render_stage_event = &stage });
}

/* On tracks of our own, where the slices cannot nest wrongly with the application's. */
static void write_thread(struct sequence *sequence, const struct event *event,
			 const struct slice *slice)
{
	uint64_t thread = track_thread(sequence, event->pid, event->tid, event->track);

	track_write_slice(sequence, track_child(sequence, thread, "On CPU", 0), slice);
	for (size_t i = 0; i < event->argument_count; i++) {
		const struct event_argument *argument = &event->arguments[i];

		if (argument->type == EVENT_DOUBLE && strcmp(argument->name, "ipc") == 0) {
			uint64_t ipc = track_counter(sequence, thread, "IPC", "instructions/cycle");

			track_write_value(sequence, ipc, slice->end_ns - slice->dur_ns,
					  argument->as_double);
			track_write_value(sequence, ipc, slice->end_ns, 0);
		}
	}
}

/*
 * A frame that waited for its GPU time can come after its successor. The viewer takes equal times
 * in the order written, so its end would close the successor, unless it is a nanosecond early.
 */
static void write_frame(struct sequence *sequence, const struct event *event, uint64_t process,
			struct slice slice)
{
	uint64_t track = track_child(sequence, process, "Frames",
				     key_with_text((uint64_t)event->tid, event->track));

	if (slice.dur_ns && slice.end_ns <= sequence->latest_frame_start_ns) {
		slice.end_ns--;
		slice.dur_ns--;
	}
	sequence->latest_frame_start_ns =
		MAX(sequence->latest_frame_start_ns, slice.end_ns - slice.dur_ns);
	track_write_slice(sequence, track, &slice);
}

void events_write(struct sequence *sequence, const struct event *event)
{
	uint64_t process = track_process(sequence, event->pid, event->process);
	struct slice slice = { .name = event->name,
			       .end_ns = MIN(event->ts_ns, MAX_TIME_NS),
			       .arguments = event->arguments,
			       .argument_count = event->argument_count };
	uint64_t track;

	slice.dur_ns = MIN(event->dur_ns, slice.end_ns);
	switch (event->kind) {
	case EVENT_SLICE:
		write_render_stage(sequence, event, &slice);
		return;
	case EVENT_THREAD:
		write_thread(sequence, event, &slice);
		return;
	case EVENT_FRAME:
		write_frame(sequence, event, process, slice);
		return;
	case EVENT_LOSS:
		track = track_child(sequence, process, "Lost events", (uint64_t)event->tid);
		break;
	default:
		track = track_child(sequence, process, *event->track ? event->track : "Tracepoints",
				    0);
		break;
	}
	track_write_slice(sequence, track, &slice);
}
