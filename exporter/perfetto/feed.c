#include "exporter/perfetto/feed.h"

#include "base/array.h"
#include "base/duration.h"
#include "exporter/perfetto/counters.h"
#include "exporter/perfetto/processes.h"
#include "exporter/selection.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define HZ_PER_KHZ 1000

/* Intervals in a row that share a flaw, and so a slice. */
struct gap {
	const char *flaw; /* NULL if no gap is open */
	enum gpuring_cause cause;
	uint64_t start_ns;
	uint64_t unmeasured_ns;
	uint64_t lost_records;
};

struct feed {
	struct sequence *sequence;
	const struct stream *stream;
	struct counters *counters; /* exactly one of these two */
	struct processes *processes;
	uint64_t position_ns;
	struct gap gap;
	struct label gpu_title;
	struct label sampling; /* the feed's name and period */
	double shown[]; /* on the device feed: each value as last written outside the counters */
};

struct label feed_label_gpu(const struct gpuring_gpu *gpu)
{
	return label_format("%s%s", gpu->model, gpu->simulated ? " (simulated)" : "");
}

static uint64_t gpu_track(struct feed *feed, const char *name, uint64_t distinction)
{
	uint64_t parent = track_child(feed->sequence, TRACK_ROOT, feed->gpu_title.text, 0);

	return track_child(feed->sequence, parent, name, distinction);
}

static void write_remark(struct feed *feed, const char *track_name, const struct slice *slice)
{
	track_write_slice(feed->sequence,
			  gpu_track(feed, track_name, feed->sequence->target->sequence_id), slice);
}

static struct label label_gaps(const struct feed *feed)
{
	return label_format("Gaps in %s", selection_feed_name(feed->stream->feed));
}

/* The same for every writer, so that one exporter can end the gap that another began. */
static uint64_t absence_track(struct feed *feed)
{
	struct label name = label_gaps(feed);

	return gpu_track(feed, name.text, 0);
}

/* An exporter that was killed has begun no gap, so the instant is then all that shows. */
static void end_absence(struct feed *feed)
{
	struct label gaps = label_gaps(feed);

	track_write_end(feed->sequence, absence_track(feed), feed->position_ns);
	write_remark(feed, gaps.text,
		     &(struct slice){ .name = "unmeasured until here: exporter-joined",
				      .end_ns = feed->position_ns });
}

static struct event_argument text_argument(const char *name, const char *text)
{
	return (struct event_argument){ .name = name, .type = EVENT_STRING, .as_string = text };
}

static struct event_argument count_argument(const char *name, uint64_t count)
{
	return (struct event_argument){ .name = name, .type = EVENT_UINT, .as_uint = count };
}

static void write_sampling(struct feed *feed)
{
	const struct stream *stream = feed->stream;
	const char *note = gpuring_gpu_get_feed(stream->gpu, stream->feed)->note;
	struct event_argument arguments[] = {
		count_argument("period_ns", stream->period_ns),
		text_argument("driver", stream->gpu->driver),
		text_argument("device", stream->gpu->device),
		text_argument("note", note),
	};

	write_remark(feed, "Sampling",
		     &(struct slice){ .name = feed->sampling.text,
				      .end_ns = feed->position_ns,
				      .arguments = arguments,
				      .argument_count = ARRAY_SIZE(arguments) - !*note });
}

static void end_gap(struct feed *feed)
{
	const struct gap *gap = &feed->gap;

	if (!gap->flaw)
		return;

	const char *cause = gap->unmeasured_ns ? gpuring_cause_name(gap->cause) : "slow-reader";
	struct label track = label_gaps(feed);
	struct label name = label_format("%s: %s", gap->flaw, cause);
	struct event_argument arguments[] = {
		text_argument("cause", cause),
		count_argument("unmeasured_ns", gap->unmeasured_ns),
		count_argument("lost_records", gap->lost_records),
	};

	write_remark(feed, track.text,
		     &(struct slice){ .name = name.text,
				      .end_ns = feed->position_ns,
				      .dur_ns = feed->position_ns - gap->start_ns,
				      .arguments = arguments,
				      .argument_count = ARRAY_SIZE(arguments) });
	feed->gap.flaw = nullptr;
}

static const char *find_flaw(const struct gpuring_sample *sample)
{
	if (sample->type == GPURING_SAMPLE_GAP)
		return "unmeasured";
	if (sample->unmeasured_ns)
		return "partly unmeasured";
	return sample->lost_records ? "merged" : nullptr;
}

/* A counter track shows a gap as 0, which looks like an idle GPU; the slice tells them apart. */
static void follow_gaps(struct feed *feed, const struct gpuring_sample *sample)
{
	struct gap *gap = &feed->gap;
	const char *flaw = find_flaw(sample);

	if (gap->flaw && (gap->flaw != flaw || gap->cause != sample->cause))
		end_gap(feed);
	if (!flaw)
		return;
	if (!gap->flaw)
		*gap = (struct gap){ .flaw = flaw,
				     .cause = sample->cause,
				     .start_ns = feed->position_ns };
	gap->unmeasured_ns += sample->unmeasured_ns;
	gap->lost_records += sample->lost_records;
}

static void write_state(struct feed *feed, const struct gpuring_field *field, double value)
{
	char name[SELECTION_STATE_BYTES];

	if (selection_name_state(field, value, name))
		write_remark(feed, field->name,
			     &(struct slice){ .name = name, .end_ns = feed->position_ns });
}

static void write_frequency(struct feed *feed, double hz)
{
	GpuFrequencyEvent event = { .gpu_id = feed->stream->gpu->index,
				    .frequency_khz = (uint32_t)(hz / HZ_PER_KHZ + 0.5) };

	sequence_write_at(feed->sequence, feed->position_ns,
			  &(TracePacket){ .gpu_frequency_event = &event });
}

/* The viewer has places of its own for the clock and memory, and a state reads best by name. */
static void write_device_changes(struct feed *feed, const double *values)
{
	for (size_t i = 0; i < feed->stream->selected_count; i++) {
		const struct gpuring_field *field = feed->stream->fields[i];

		if (!isgreaterequal(values[i], 0) || values[i] == feed->shown[i])
			continue;
		feed->shown[i] = values[i];
		if (field->kind == GPURING_KIND_STATE)
			write_state(feed, field, values[i]);
		else if (strcmp(field->name, "clock") == 0)
			write_frequency(feed, values[i]);
		else if (strcmp(field->name, PROCESSES_MEMORY_FIELD) == 0)
			track_write_memory(feed->sequence, feed->stream->gpu, 0, feed->position_ns,
					   values[i]);
	}
}

static void forget_shown(struct feed *feed)
{
	if (feed->stream->feed == GPURING_FEED_DEVICE)
		for (size_t i = 0; i < feed->stream->selected_count; i++)
			feed->shown[i] = NAN;
}

struct feed *feed_open(struct sequence *sequence, const struct stream *stream)
{
	size_t shown_count = stream->feed == GPURING_FEED_DEVICE ? stream->selected_count : 0;
	struct feed *feed = calloc(1, sizeof(*feed) + shown_count * sizeof(double));

	if (!feed)
		return nullptr;
	feed->sequence = sequence;
	feed->stream = stream;
	feed->position_ns = stream->baseline_ns;
	feed->gpu_title = label_format("GPU %" PRIu32 ": %s", stream->gpu->index,
				       feed_label_gpu(stream->gpu).text);
	feed->sampling = label_format("%s every %s", selection_feed_name(stream->feed),
				      duration_format(stream->period_ns).text);
	if (stream->feed == GPURING_FEED_PROCESSES)
		feed->processes = processes_open(sequence, stream);
	else
		feed->counters = counters_open(sequence, stream);
	if (!feed->processes && !feed->counters) {
		free(feed);
		return nullptr;
	}
	forget_shown(feed);
	write_sampling(feed);
	if (sequence->target->joined_late)
		end_absence(feed);
	return feed;
}

void feed_add(struct feed *feed, const struct gpuring_sample *sample)
{
	if (feed->counters)
		counters_add(feed->counters, sample->ts_ns, sample->values);
	else
		processes_add(feed->processes, sample);
	if (sample->owner)
		return;
	follow_gaps(feed, sample);
	feed->position_ns = sample->ts_ns;
	if (feed->stream->feed == GPURING_FEED_DEVICE)
		write_device_changes(feed, sample->values);
}

void feed_flush(struct feed *feed)
{
	if (feed->counters)
		counters_flush(feed->counters);
	end_gap(feed);
}

void feed_describe(struct feed *feed)
{
	if (feed->counters)
		counters_describe(feed->counters);
	else
		processes_repeat(feed->processes);
	forget_shown(feed);
	write_sampling(feed);
}

void feed_repeat_zeros(struct feed *feed)
{
	if (feed->counters)
		counters_repeat_zeros(feed->counters);
}

void feed_close(struct feed *feed)
{
	if (feed->counters)
		counters_close(feed->counters);
	else
		processes_close(feed->processes, feed->position_ns);
	end_gap(feed);
	if (feed->sequence->target->leaves_early)
		track_write_begin(feed->sequence, absence_track(feed),
				  "unmeasured: exporter-stopped", feed->position_ns);
	free(feed);
}
