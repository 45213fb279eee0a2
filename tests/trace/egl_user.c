/*
 * Finds EGL as SDL does, by dlopen(), after closing it once, and has timer queries of its own. It
 * exits with 0 only if those work and the GL error that it left pending is still there.
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

#define FRAMES 20

enum {
	EGL_PLATFORM_SURFACELESS = 0x31DD,
	EGL_SURFACE_TYPE = 0x3033,
	EGL_NONE = 0x3038,
	EGL_RENDERABLE_TYPE = 0x3040,
	EGL_HEIGHT = 0x3056,
	EGL_WIDTH = 0x3057,
	EGL_CLIENT_VERSION = 0x3098,
	EGL_PBUFFER_BIT = 1,
	EGL_ES2_BIT = 4,
	GL_INVALID_VALUE = 0x501,
	GL_COLOR_BUFFER_BIT = 0x4000,
	GL_QUERY_RESULT = 0x8866,
	GL_TIME_ELAPSED = 0x88BF,
};

static void *egl;
static void *(*get_address)(const char *name);

#define EGL(result, name, ...) ((result(*)(__VA_ARGS__))dlsym(egl, #name))
#define GL(result, name, ...) ((result(*)(__VA_ARGS__))get_address(#name))

static void open_egl(void)
{
	egl = dlopen("libEGL.so.1", RTLD_NOW | RTLD_LOCAL);
	if (!egl)
		exit(77);
	get_address = EGL(void *, eglGetProcAddress, const char *);
}

static void *make_current(void *display)
{
	static const int wanted[] = { EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE,
				      EGL_ES2_BIT, EGL_NONE };
	static const int size[] = { EGL_WIDTH, 64, EGL_HEIGHT, 64, EGL_NONE };
	static const int version[] = { EGL_CLIENT_VERSION, 2, EGL_NONE };
	void *config;
	int count;

	if (!EGL(unsigned, eglInitialize, void *, int *, int *)(display, NULL, NULL))
		exit(77);
	EGL(unsigned, eglChooseConfig, void *, const int *, void **, int, int *)
	(display, wanted, &config, 1, &count);

	void *surface = EGL(void *, eglCreatePbufferSurface, void *, void *,
			    const int *)(display, config, size);
	void *context = EGL(void *, eglCreateContext, void *, void *, void *,
			    const int *)(display, config, NULL, version);
	EGL(unsigned, eglMakeCurrent, void *, void *, void *, void *)
	(display, surface, surface, context);
	return surface;
}

static void time_a_clear(void)
{
	uint32_t query;
	uint64_t elapsed_ns = UINT64_MAX;

	GL(void, glGenQueriesEXT, int, uint32_t *)(1, &query);
	GL(void, glBeginQueryEXT, uint32_t, uint32_t)(GL_TIME_ELAPSED, query);
	GL(void, glClear, uint32_t)(GL_COLOR_BUFFER_BIT);
	GL(void, glEndQueryEXT, uint32_t)(GL_TIME_ELAPSED);
	GL(void, glGetQueryObjectui64vEXT, uint32_t, uint32_t, uint64_t *)
	(query, GL_QUERY_RESULT, &elapsed_ns);
	if (elapsed_ns == UINT64_MAX)
		exit(2);
}

int main(void)
{
	if (dlsym(RTLD_DEFAULT, "eglSwapBuffers") ||
	    dlsym(RTLD_NEXT, "puts") != dlsym(RTLD_DEFAULT, "puts"))
		return 3;
	open_egl();
	dlclose(egl);
	open_egl();

	void *display = EGL(void *, eglGetPlatformDisplay, int, void *,
			    void *)(EGL_PLATFORM_SURFACELESS, NULL, NULL);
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
