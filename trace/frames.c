/* Frames from swap to swap, each held back until its GPU time is known or given up. */
#include "base/clock.h"
#include "trace/gl_timer.h"
#include "trace/process.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#define TRACK RECORD_TEXT("frames")

struct frame {
	uint64_t end_ns;
	uint64_t dur_ns;
	uint64_t number;
	uint64_t cpu_ns;
	bool has_cpu; /* not if the context changed threads on the way */
	bool disjoint;
};

struct gpuring_frames {
	struct gl_timer timer;
	uint32_t session;
	uint64_t swaps;
	uint64_t begin_ns;
	uint64_t begin_cpu_ns;
	pthread_t begin_thread;
	struct frame waiting[GL_TIMER_SLOTS]; /* a ring; positions are also the timer's slots */
	size_t first;
	size_t count;
	bool disjoint_unread;
};

/* An engine's timer wraps the swap that the preloaded one would time again. */
static thread_local bool swapping;

static void emit_frame(const struct frame *frame, const uint64_t *gpu_ns)
{
	uint64_t values[] = { frame->number, frame->cpu_ns };
	struct record record = {
		.head = { frame->end_ns, frame->dur_ns, 0, EVENT_FRAME },
		.track = TRACK,
		.groups = { { frame->has_cpu ? RECORD_TEXT("frame\0uframe\0ucpu_ns\0")
					     : RECORD_TEXT("frame\0uframe\0"),
			      { values, 1 + frame->has_cpu } } },
	};

	if (gpu_ns)
		record.groups[1] =
			(struct record_group){ RECORD_TEXT("frame\0ugpu_ns\0"), { gpu_ns, 1 } };
	process_emit(&record);
}

static size_t slot_at(const struct gpuring_frames *frames, size_t position)
{
	return (frames->first + position) % GL_TIMER_SLOTS;
}

static void release_oldest(struct gpuring_frames *frames, const uint64_t *gpu_ns)
{
	emit_frame(&frames->waiting[frames->first], gpu_ns);
	frames->first = slot_at(frames, 1);
	frames->count--;
}

/* The flag spoils every query in flight, the one still running too. */
static void check_disjoint(struct gpuring_frames *frames)
{
	if (!gl_timer_take_disjoint(&frames->timer))
		return;
	frames->disjoint_unread = true;
	for (size_t i = 0; i < GL_TIMER_SLOTS; i++)
		frames->waiting[i].disjoint = true;
}

static void poll_oldest(struct gpuring_frames *frames)
{
	const struct frame *frame = &frames->waiting[frames->first];
	uint64_t gpu_ns = 0;

	if (!frames->count || !gl_timer_poll(&frames->timer, frames->first, &gpu_ns))
		return;
	check_disjoint(frames);

	/* A result longer than the query has existed is a disjoint that the driver kept quiet. */
	bool sound = !frame->disjoint && gpu_ns <= boottime_ns() - frame->end_ns + frame->dur_ns;
	process_emit_loss(TRACK, LOSS("gpu-time-disjoint"), !sound);
	release_oldest(frames, sound ? &gpu_ns : nullptr);
}

static void end_frame(struct gpuring_frames *frames, uint64_t now_ns, uint64_t cpu_ns, bool queried)
{
	struct frame *place = &frames->waiting[slot_at(frames, frames->count)];
	struct frame frame = { .end_ns = now_ns,
			       .dur_ns = now_ns - frames->begin_ns,
			       .number = frames->swaps,
			       .cpu_ns = cpu_ns - frames->begin_cpu_ns,
			       .has_cpu = pthread_equal(frames->begin_thread, pthread_self()),
			       .disjoint = place->disjoint };

	if (queried) {
		*place = frame;
		frames->count++;
	} else {
		emit_frame(&frame, nullptr);
	}
}

static void begin_query(struct gpuring_frames *frames)
{
	size_t slot = slot_at(frames, frames->count);

	if (frames->count == GL_TIMER_SLOTS) {
		process_emit_loss(TRACK, LOSS("gpu-time-backlog"), 1);
		return;
	}
	frames->waiting[slot].disjoint = false;
	gl_timer_begin(&frames->timer, slot);
}

static void after_swap(struct gpuring_frames *frames, uint32_t session, bool queried)
{
	uint64_t now_ns = boottime_ns();
	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	bool usable = gl_timer_is_usable(&frames->timer);

	if (session == frames->session) {
		end_frame(frames, now_ns, cpu_ns, queried);
		poll_oldest(frames);
	} else {
		frames->count = 0;
		if (usable)
			check_disjoint(frames);
	}
	frames->begin_ns = now_ns;
	frames->begin_cpu_ns = cpu_ns;
	frames->begin_thread = pthread_self();
	if (usable)
		begin_query(frames);
	process_flush();
}

int gpuring_frames_open(gpuring_gl_loader *load, bool share_queries, struct gpuring_frames **frames)
{
	*frames = calloc(1, sizeof(**frames));
	if (!*frames)
		return -ENOMEM;
	(*frames)->timer.load = load;
	(*frames)->timer.shared = share_queries;
	process_join();
	return 0;
}

void gpuring_frames_swap(struct gpuring_frames *frames, void (*swap)(void *data), void *data)
{
	if (swapping) {
		swap(data);
		return;
	}

	bool queried = gl_timer_end(&frames->timer, slot_at(frames, frames->count));
	swapping = true;
	swap(data);
	swapping = false;

	uint32_t session = process_update();
	if (session)
		after_swap(frames, session, queried);
	frames->session = session;
	frames->swaps++;
}

void gpuring_frames_close(struct gpuring_frames *frames, bool context_is_current)
{
	if (!frames)
		return;
	if (frames->count && frames->session == process_update() && frames->session) {
		if (context_is_current)
			poll_oldest(frames);
		while (frames->count)
			release_oldest(frames, nullptr);
		process_flush();
	}
	if (context_is_current)
		gl_timer_delete_queries(&frames->timer);
	free(frames);
}

void gpuring_frames_share(struct gpuring_frames *frames)
{
	gl_timer_share(&frames->timer);
}

bool gpuring_frames_read_disjoint(struct gpuring_frames *frames)
{
	check_disjoint(frames);

	bool disjoint = frames->disjoint_unread;
	frames->disjoint_unread = false;
	return disjoint;
}
