#include "cli/summary/frames.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

double event_get_number(const struct event *event, const char *name)
{
	for (size_t i = 0; i < event->argument_count; i++) {
		const struct event_argument *argument = &event->arguments[i];

		if (argument->type == EVENT_STRING || strcmp(argument->name, name) != 0)
			continue;
		return argument->type == EVENT_INT    ? (double)argument->as_int
		       : argument->type == EVENT_UINT ? (double)argument->as_uint
						      : argument->as_double;
	}
	return NAN;
}

int frames_watch(struct frames *frames, const struct series *series, uint32_t gpu_index)
{
	struct timeline timeline = {};
	int error = frames->timeline_count < FRAMES_MAX_TIMELINES ? timeline_open(&timeline, series)
								  : 0;

	if (timeline.rows) {
		frames->timeline_gpus[frames->timeline_count] = gpu_index;
		frames->timelines[frames->timeline_count++] = timeline;
	}
	return error;
}

/* A frame can arrive before or after the samples that cover it. */
static void measure_if_passed(struct frames *frames, struct worst_frame *frame, size_t position)
{
	const struct timeline *timeline = &frames->timelines[position];
	uint32_t bit = 1U << position;

	if (frame->measured & bit)
		return;
	if (timeline->series->last_ns < frame->end_ns) {
		frames->awaited |= bit;
		return;
	}
	timeline_measure(timeline, frame->end_ns - frame->dur_ns, frame->end_ns,
			 frame->metrics[position]);
	frame->measured |= bit;
}

void frames_advance(struct frames *frames, const struct series *series)
{
	size_t position = 0;

	while (position < frames->timeline_count && frames->timelines[position].series != series)
		position++;
	if (position == frames->timeline_count)
		return;
	timeline_add(&frames->timelines[position]);
	if (!(frames->awaited & 1U << position))
		return;
	frames->awaited &= ~(1U << position);
	for (size_t i = 0; i < frames->presenter_count; i++)
		for (size_t j = 0; j < frames->presenters[i]->worst_count; j++)
			measure_if_passed(frames, &frames->presenters[i]->worst[j], position);
}

static struct presenter *get_presenter(struct frames *frames, const struct event *event)
{
	struct presenter *presenter;

	for (size_t i = frames->presenter_count; i-- > 0;) {
		presenter = frames->presenters[i];
		if (presenter->pid == event->pid && presenter->tid == event->tid)
			return presenter;
	}
	if (frames->presenter_count == FRAMES_MAX_PRESENTERS ||
	    !(presenter = calloc(1, sizeof(*presenter))))
		return nullptr;
	presenter->pid = event->pid;
	presenter->tid = event->tid;
	text_copy(presenter->process, sizeof(presenter->process), event->process);
	return frames->presenters[frames->presenter_count++] = presenter;
}

/* Makes room at the frame's rank; NULL if it is not among the worst. */
static struct worst_frame *rank_frame(struct presenter *presenter, uint64_t dur_ns)
{
	size_t rank = presenter->worst_count;

	while (rank > 0 && presenter->worst[rank - 1].dur_ns < dur_ns)
		rank--;
	if (rank == FRAMES_WORST_COUNT)
		return nullptr;
	presenter->worst_count = MIN(presenter->worst_count + 1, FRAMES_WORST_COUNT);

	struct worst_frame *frame = &presenter->worst[rank];
	memmove(frame + 1, frame, (presenter->worst_count - 1 - rank) * sizeof(*frame));
	return frame;
}

static void add_if_known(struct histogram *histogram, double ns)
{
	if (ns >= 0 && ns < (double)INT64_MAX)
		histogram_add(histogram, (uint64_t)ns);
}

bool frames_add(struct frames *frames, const struct event *event)
{
	struct presenter *presenter = get_presenter(frames, event);
	double cpu_ns = event_get_number(event, "cpu_ns");
	double gpu_ns = event_get_number(event, "gpu_ns");

	if (!presenter)
		return false;
	histogram_add(&presenter->interval, event->dur_ns);
	add_if_known(&presenter->cpu, cpu_ns);
	add_if_known(&presenter->gpu, gpu_ns);

	struct worst_frame *frame = rank_frame(presenter, event->dur_ns);
	if (!frame)
		return true;
	*frame = (struct worst_frame){ .end_ns = event->ts_ns,
				       .dur_ns = event->dur_ns,
				       .number = event_get_number(event, "frame"),
				       .cpu_ns = cpu_ns,
				       .gpu_ns = gpu_ns };
	for (size_t i = 0; i < FRAMES_MAX_TIMELINES; i++)
		for (size_t j = 0; j < TIMELINE_MAX_METRICS; j++)
			frame->metrics[i][j] = NAN;
	for (size_t i = 0; i < frames->timeline_count; i++)
		measure_if_passed(frames, frame, i);
	return true;
}

double presenter_get_rate(const struct presenter *presenter)
{
	return (double)presenter->interval.count * (double)NS_PER_S / presenter->interval.total_ns;
}

static int compare_presenters(const void *left_slot, const void *right_slot)
{
	const struct presenter *left = *(struct presenter *const *)left_slot;
	const struct presenter *right = *(struct presenter *const *)right_slot;

	if (left->interval.count != right->interval.count)
		return left->interval.count > right->interval.count ? -1 : 1;
	return (left->tid > right->tid) - (left->tid < right->tid);
}

static void add_percentiles(struct series *results, const char *prefix,
			    const struct histogram *histogram)
{
	for (size_t i = 0; i < HISTOGRAM_MARK_COUNT; i++) {
		char name[SERIES_NAME_BYTES];

		snprintf(name, sizeof(name), "%s_%s", prefix, histogram_marks[i].name);
		series_add_result(results, name, "ns",
				  histogram_percentile_ns(histogram, histogram_marks[i].percent));
	}
}

void frames_settle(struct frames *frames, struct series *results)
{
	if (!frames->presenter_count)
		return;
	qsort(frames->presenters, frames->presenter_count, sizeof(struct presenter *),
	      compare_presenters);

	const struct presenter *busiest = frames->presenters[0];
	series_add_result(results, "fps", "frames/s", presenter_get_rate(busiest));
	add_percentiles(results, "frame", &busiest->interval);
	add_percentiles(results, "frame_cpu", &busiest->cpu);
	add_percentiles(results, "frame_gpu", &busiest->gpu);
}

void frames_clear(struct frames *frames)
{
	for (size_t i = 0; i < frames->presenter_count; i++)
		free(frames->presenters[i]);
	for (size_t i = 0; i < frames->timeline_count; i++)
		timeline_close(&frames->timelines[i]);
}
