#include "sim/model/timeline.h"

#include "base/array.h"
#include "base/clock.h"

#define SWELL_FRAMES 420
#define SWELL_SHARE 0.7

void timeline_wake(struct timeline *timeline)
{
	if (!timeline->powered) {
		timeline->powered = true;
		timeline->woke_ns = timeline->now_ns;
		timeline->wakes++;
	}
	timeline->last_use_ns = timeline->now_ns;
}

void timeline_power_down(struct timeline *timeline)
{
	timeline->suspends += timeline->powered;
	timeline->powered = false;
}

void timeline_hold_power(struct timeline *timeline, bool hold)
{
	timeline_wake(timeline);
	if (hold)
		timeline->power_holds++;
	else
		timeline->power_holds--;
}

void timeline_play(struct timeline *timeline, uint64_t frames)
{
	if (timeline->stage != STAGE_REST)
		timeline->last_use_ns = timeline->now_ns;
	timeline->frames_left = frames;
	timeline->stage = STAGE_REST;
	timeline->stage_end_ns[STAGE_REST] = timeline->now_ns;
}

static void count_cycles(struct timeline *timeline, unsigned activity, uint64_t ns)
{
	uint64_t nanocycles = timeline->nanocycles[activity] + ns % NS_PER_S * timeline->clock_hz;

	timeline->cycles[activity] += ns / NS_PER_S * timeline->clock_hz + nanocycles / NS_PER_S;
	timeline->nanocycles[activity] = nanocycles % NS_PER_S;
}

static void pass_time(struct timeline *timeline, uint64_t until_ns)
{
	uint64_t ns = until_ns - timeline->now_ns;

	if (timeline->powered) {
		timeline->powered_ns += ns;
		count_cycles(timeline, ACTIVITY_POWERED, ns);
	}
	if (timeline->stage != STAGE_REST) {
		timeline->busy_ns += ns;
		count_cycles(timeline, ACTIVITY_OF(timeline->scene, timeline->stage), ns);
	}
	timeline->now_ns = until_ns;
}

/* From -1 to 1: a swell of some seconds, as the view changes, and jitter from frame to frame. */
static double stray(uint64_t frame)
{
	double phase = (double)((frame + SWELL_FRAMES / 4) % SWELL_FRAMES) / SWELL_FRAMES;
	double swell = 2 * MIN(phase, 1 - phase);

	return 2 * (SWELL_SHARE * swell + (1 - SWELL_SHARE) * scramble_share(frame)) - 1;
}

static void begin_frame(struct timeline *timeline)
{
	uint64_t frame = timeline->frames_begun++;
	uint64_t now_ns = timeline->now_ns;

	timeline->scene = (uint32_t)(frame / timeline->scene_frames % timeline->scene_count);
	timeline->frames_left -= timeline->frames_left != FRAMES_FOREVER;

	double load = timeline->loads[timeline->scene] * (1 + timeline->variation * stray(frame));
	double slowdown = (double)timeline->top_hz / (double)timeline->clock_hz;
	double work_ns = load * slowdown * (double)timeline->frame_ns;

	timeline->stage_begin_ns = now_ns;
	timeline->stage_end_ns[STAGE_GEOMETRY] =
		now_ns + (uint64_t)(work_ns * timeline->geometry_share);
	timeline->stage_end_ns[STAGE_FRAGMENT] = now_ns + (uint64_t)work_ns;
	timeline->stage_end_ns[STAGE_REST] = now_ns + MAX((uint64_t)work_ns, timeline->frame_ns);
	if (work_ns >= 1) {
		timeline->stage = STAGE_GEOMETRY;
		timeline_wake(timeline);
	}
}

static void end_job(struct timeline *timeline)
{
	uint64_t ns = timeline->now_ns - timeline->stage_begin_ns;

	if (timeline->jobs_timed) {
		timeline->job_ns[timeline->stage] += ns;
		timeline->job_cycles[timeline->stage] +=
			(uint64_t)((double)ns * (double)timeline->clock_hz / NS_PER_S);
	}
	timeline->stage_begin_ns = timeline->last_use_ns = timeline->now_ns;
	timeline->stage++;
}

bool timeline_run(struct timeline *timeline, uint64_t until_ns)
{
	until_ns = MAX(until_ns, timeline->now_ns);
	for (;;) {
		bool resting = timeline->stage == STAGE_REST;
		uint64_t stage_end_ns = resting && !timeline->frames_left
						? UINT64_MAX
						: timeline->stage_end_ns[timeline->stage];
		uint64_t suspend_ns = UINT64_MAX;

		if (resting && timeline->powered && !timeline->power_holds)
			suspend_ns = MAX(timeline->now_ns,
					 timeline->last_use_ns + timeline->autosuspend_ns);
		pass_time(timeline, MIN(until_ns, MIN(stage_end_ns, suspend_ns)));
		if (timeline->now_ns == stage_end_ns) {
			(resting ? begin_frame : end_job)(timeline);
		} else if (timeline->now_ns == suspend_ns) {
			timeline_power_down(timeline);
			return true;
		} else {
			return false;
		}
	}
}
