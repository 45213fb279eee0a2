/*
 * Finds EGL as SDL does, by dlopen(), after closing it once, and has timer queries of its own. It
 * exits with 0 only if those work and the GL error that it left pending is still there.
 */
#include "tests/trace/egl_loader.h"

#define FRAMES 20

static void time_a_clear(void)
{
	uint32_t query;
	uint64_t elapsed_ns = UINT64_MAX;

	GL(void, glGenQueriesEXT, int, uint32_t *)(1, &query);
	GL(void, glBeginQueryEXT, uint32_t, uint32_t)(GL_TIME_ELAPSED, query);
	GL(void, glClear, uint32_t)(GL_COLOR_BUFFER_BIT);
	GL(void, glEndQueryEXT, uint32_t)(GL_TIME_ELAPSED);
	GL(void, glGetQueryObjectui64vEXT, uint32_t, uint32_t, uint64_t *)(query, GL_QUERY_RESULT,
									   &elapsed_ns);
	if (elapsed_ns == UINT64_MAX)
		exit(2);
}

int main(void)
{
	/* The preload must not pass for an EGL, nor change where RTLD_NEXT counts from. */
	if (dlsym(RTLD_DEFAULT, "eglSwapBuffers") || dlsym(RTLD_NEXT, "dlsym") != (void *)dlsym)
		return 3;
	open_egl();
	dlclose(egl);
	open_egl();

	void *display = get_display();
	void *surface = make_current(display);
	for (int frame = 0; frame <= FRAMES; frame++) {
		if (frame > FRAMES / 2)
			time_a_clear();
		GL(void, glClear, uint32_t)(frame % 2 ? GL_COLOR_BUFFER_BIT : 1);
		GL(void, glFinish, void)();
		if (frame % 3)
			EGL(unsigned, eglSwapBuffers, void *, void *)(display, surface);
		else
			GL(unsigned, eglSwapBuffers, void *, void *)(display, surface);
		if (GL(uint32_t, glGetError, void)() != (frame % 2 ? 0 : GL_INVALID_VALUE))
			return 4;
	}
	return 0;
}
