/*
 * Run under the frames preload, prints the CPU nanoseconds that it adds to a frame, in all threads.
 * Two contexts take turns at empty frames, and one of them swaps behind the preload's back.
 */
#include "base/clock.h"
#include "tests/trace/egl_loader.h"

#include <stdio.h>

#define TURNS 201
#define FRAMES_PER_TURN 100

struct player {
	unsigned (*swap)(void *display, void *surface);
	void *surface;
	void *context;
};

static struct player make_player(void *display, void *swap)
{
	void *surface = make_current(display);

	return (struct player){ (unsigned (*)(void *, void *))swap, surface,
				EGL(void *, eglGetCurrentContext, void)() };
}

static double time_turn(void *display, const struct player *player)
{
	void (*clear)(uint32_t) = GL(void, glClear, uint32_t);
	void (*finish)(void) = GL(void, glFinish, void);

	EGL(unsigned, eglMakeCurrent, void *, void *, void *,
	    void *)(display, player->surface, player->surface, player->context);

	uint64_t start_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	for (int frame = 0; frame < FRAMES_PER_TURN; frame++) {
		clear(GL_COLOR_BUFFER_BIT);
		finish();
		player->swap(display, player->surface);
	}
	return (double)(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start_ns) / FRAMES_PER_TURN;
}

static int compare(const void *one, const void *other)
{
	return (*(const double *)one > *(const double *)other) -
	       (*(const double *)one < *(const double *)other);
}

int main(void)
{
	void *(*original_dlsym)(void *, const char *) =
		(void *(*)(void *, const char *))dlsym(dlopen("libc.so.6", RTLD_NOW), "dlsym");
	double added_ns[TURNS];

	open_egl();

	void *display = get_display();
	struct player plain = make_player(display, original_dlsym(egl, "eglSwapBuffers"));
	struct player timed = make_player(display, dlsym(egl, "eglSwapBuffers"));
	if (plain.swap == timed.swap)
		return 1;
	for (int turn = 0; turn < TURNS; turn++)
		added_ns[turn] = time_turn(display, &timed) - time_turn(display, &plain);
	qsort(added_ns, TURNS, sizeof(added_ns[0]), compare);
	printf("%f\n", added_ns[TURNS / 2]);
	return 0;
}
