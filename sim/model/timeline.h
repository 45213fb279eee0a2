/*
 * When a GPU works and when it has power. Frames follow each other; each is a geometry job, a
 * fragment job and a rest. The totals depend on time and clock alone, never on who looked when.
 */
#pragma once

#include <stdint.h>

enum stage {
	STAGE_GEOMETRY,
	STAGE_FRAGMENT,
	STAGE_REST,
};

#define JOB_STAGES 2
#define SCENE_MAX 4
#define FRAMES_FOREVER UINT64_MAX

/* Cycles are counted by activity: merely having power, and each job stage of each scene. */
#define ACTIVITY_POWERED 0
#define ACTIVITY_OF(scene, stage) (1 + (scene) * JOB_STAGES + (stage))
#define ACTIVITY_MAX ACTIVITY_OF(SCENE_MAX, 0)

struct timeline {
	uint64_t now_ns; /* CLOCK_MONOTONIC */
	uint64_t clock_hz;
	uint64_t top_hz;

	uint64_t frame_ns;
	uint64_t frames_left;
	uint64_t frames_begun;
	double loads[SCENE_MAX]; /* the share of a frame that its jobs take at the top clock */
	double geometry_share;
	double variation; /* how far frames stray from the load, as a share of it */
	uint32_t scene_count;
	uint32_t scene_frames;

	uint32_t scene;
	enum stage stage;
	uint64_t stage_begin_ns;
	uint64_t stage_end_ns[STAGE_REST + 1];

	uint64_t cycles[ACTIVITY_MAX];
	uint64_t nanocycles[ACTIVITY_MAX];
	uint64_t busy_ns;
	bool jobs_timed; /* finished jobs add to the two totals below, which fdinfo shows */
	uint64_t job_ns[JOB_STAGES];
	uint64_t job_cycles[JOB_STAGES];

	bool powered;
	uint32_t power_holds;
	uint64_t autosuspend_ns;
	uint64_t last_use_ns;
	uint64_t woke_ns;
	uint64_t powered_ns;
	uint64_t wakes;
	uint64_t suspends;
};

/* Runs up to `until_ns`. Returns true if it stopped early because the GPU lost power. */
bool timeline_run(struct timeline *timeline, uint64_t until_ns);

/* Abandons the present frame, and begins `frames` more at once. */
void timeline_play(struct timeline *timeline, uint64_t frames);

/* Powers the GPU, and restarts its autosuspend delay. */
void timeline_wake(struct timeline *timeline);
void timeline_power_down(struct timeline *timeline);
void timeline_hold_power(struct timeline *timeline, bool hold);

/* Well-mixed bits that depend only on `seed`. */
static inline uint32_t scramble(uint64_t seed)
{
	seed = (seed + 1) * UINT64_C(0x9e3779b97f4a7c15);
	seed = (seed ^ seed >> 32) * UINT64_C(0xd6e8feb86659fd93);
	return (uint32_t)(seed >> 32);
}

/* The same, from 0 to 1. */
static inline double scramble_share(uint64_t seed)
{
	return scramble(seed) / (double)UINT32_MAX;
}
