/* Frame times for each thread that presents, and its worst frames with what the GPU did in them. */
#pragma once

#include "cli/summary/histogram.h"
#include "cli/summary/timeline.h"
#include "exporter/event.h"

#define FRAMES_WORST_COUNT 5
#define FRAMES_MAX_PRESENTERS 256
#define FRAMES_MAX_TIMELINES 16

struct worst_frame {
	uint64_t end_ns;
	uint64_t dur_ns;
	double number;
	double cpu_ns;
	double gpu_ns;
	uint32_t measured; /* a bit for each timeline that has passed it */
	double metrics[FRAMES_MAX_TIMELINES][TIMELINE_MAX_METRICS];
};

struct presenter {
	int32_t pid;
	int32_t tid;
	char process[64];
	struct worst_frame worst[FRAMES_WORST_COUNT]; /* the longest first */
	size_t worst_count;
	struct histogram interval;
	struct histogram cpu;
	struct histogram gpu;
};

/* Starts out zeroed. */
struct frames {
	struct presenter *presenters[FRAMES_MAX_PRESENTERS];
	size_t presenter_count;
	struct timeline timelines[FRAMES_MAX_TIMELINES];
	uint32_t timeline_gpus[FRAMES_MAX_TIMELINES];
	size_t timeline_count;
	uint32_t awaited; /* a bit for each timeline that has yet to pass some worst frame */
};

/* The series must outlive `frames`. */
int frames_watch(struct frames *frames, const struct series *series, uint32_t gpu_index);

/* Call it after each series_add(). */
void frames_advance(struct frames *frames, const struct series *series);

/* False if there is no room for another presenter. */
bool frames_add(struct frames *frames, const struct event *event);

/* Puts the presenter with the most frames first, and adds its figures to `results`. */
void frames_settle(struct frames *frames, struct series *results);

double presenter_get_rate(const struct presenter *presenter);

void frames_clear(struct frames *frames);

/* An event's numeric argument, or NaN. */
double event_get_number(const struct event *event, const char *name);
