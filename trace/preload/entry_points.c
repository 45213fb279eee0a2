/* What an unmodified program calls in place of its EGL and GL. */
#include "trace/gl_timer.h"
#include "trace/preload/contexts.h"
#include "trace/preload/hooks.h"

typedef uint32_t damage_swap(void *display, void *surface, const int32_t *rectangles,
			     int32_t count);

EXPORTED uint32_t eglSwapBuffers(void *display, void *surface);
EXPORTED damage_swap eglSwapBuffersWithDamageEXT, eglSwapBuffersWithDamageKHR;
EXPORTED uint32_t eglDestroyContext(void *display, void *context);
EXPORTED uint32_t eglTerminate(void *display);
EXPORTED gpuring_gl_loader eglGetProcAddress;

struct swap {
	damage_swap *with_damage; /* NULL for the plain one */
	void *display;
	void *surface;
	const int32_t *rectangles;
	int32_t count;
	uint32_t result;
};

static void call_swap(void *data)
{
	struct swap *swap = data;

	swap->result = swap->with_damage ? swap->with_damage(swap->display, swap->surface,
							     swap->rectangles, swap->count)
					 : REAL(eglSwapBuffers)(swap->display, swap->surface);
}

static uint32_t time_swap(struct swap swap)
{
	struct gpuring_frames *frames = contexts_borrow_timer(swap.display);

	if (frames) {
		gpuring_frames_swap(frames, call_swap, &swap);
		contexts_return_timer(frames);
	} else {
		call_swap(&swap);
	}
	return swap.result;
}

uint32_t eglSwapBuffers(void *display, void *surface)
{
	return time_swap((struct swap){ .display = display, .surface = surface });
}

#define DAMAGE_SWAP(name)                                                                          \
	uint32_t name(void *display, void *surface, const int32_t *rectangles, int32_t count)      \
	{                                                                                          \
		return time_swap(                                                                  \
			(struct swap){ REAL(name), display, surface, rectangles, count, 0 });      \
	}
DAMAGE_SWAP(eglSwapBuffersWithDamageEXT)
DAMAGE_SWAP(eglSwapBuffersWithDamageKHR)

uint32_t eglDestroyContext(void *display, void *context)
{
	typeof(&eglDestroyContext) destroy = REAL(eglDestroyContext);

	if (context)
		contexts_forget(display, context);
	return destroy(display, context);
}

uint32_t eglTerminate(void *display)
{
	typeof(&eglTerminate) terminate = REAL(eglTerminate);

	contexts_forget(display, nullptr);
	return terminate(display);
}

gpuring_gl_function eglGetProcAddress(const char *name)
{
	return hooks_substitute(name, REAL(eglGetProcAddress)(name), false);
}

static void step_aside(uint32_t target)
{
	struct gpuring_frames *frames =
		target == GL_TIME_ELAPSED_EXT ? contexts_borrow_timer(nullptr) : nullptr;

	if (frames) {
		gpuring_frames_share(frames);
		contexts_return_timer(frames);
	}
}

#define BEGIN_QUERY(name)                                                                          \
	EXPORTED void name(uint32_t target, uint32_t query);                                       \
	void name(uint32_t target, uint32_t query)                                                 \
	{                                                                                          \
		step_aside(target);                                                                \
		REAL(name)(target, query);                                                         \
	}
BEGIN_QUERY(glBeginQuery)
BEGIN_QUERY(glBeginQueryEXT)

#define GET_QUERY(name)                                                                            \
	EXPORTED void name(uint32_t target, uint32_t key, int *value);                             \
	void name(uint32_t target, uint32_t key, int *value)                                       \
	{                                                                                          \
		step_aside(target);                                                                \
		REAL(name)(target, key, value);                                                    \
	}
GET_QUERY(glGetQueryiv)
GET_QUERY(glGetQueryivEXT)

static bool read_disjoint(uint32_t key, bool *disjoint)
{
	struct gpuring_frames *frames =
		key == GL_GPU_DISJOINT_EXT ? contexts_borrow_timer(nullptr) : nullptr;

	if (frames) {
		*disjoint = gpuring_frames_read_disjoint(frames);
		contexts_return_timer(frames);
	}
	return frames != nullptr;
}

#define GET_CALL(name, type)                                                                       \
	EXPORTED void name(uint32_t key, typeof(type) *value);                                     \
	void name(uint32_t key, typeof(type) *value)                                               \
	{                                                                                          \
		bool disjoint;                                                                     \
		if (read_disjoint(key, &disjoint))                                                 \
			*value = disjoint;                                                         \
		else                                                                               \
			REAL(name)(key, value);                                                    \
	}
GET_CALL(glGetIntegerv, int32_t)
GET_CALL(glGetInteger64v, int64_t)
GET_CALL(glGetInteger64vEXT, int64_t)
GET_CALL(glGetBooleanv, uint8_t)
GET_CALL(glGetFloatv, float)

#define HOOK_REPLACEMENT(name) (gpuring_gl_function)(name),
const gpuring_gl_function hook_replacements[] = { HOOKS(HOOK_REPLACEMENT) };
