/* An off-screen GLES context through dlopen(), with no headers to install. */
#pragma once

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

#define EXIT_NO_EGL 77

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
typedef void (*gl_function)(void);
static gl_function (*get_address)(const char *name);

#define EGL(result, name, ...) ((result (*)(__VA_ARGS__))dlsym(egl, #name))
#define GL(result, name, ...) ((result (*)(__VA_ARGS__))get_address(#name))

static inline void open_egl(void)
{
	egl = dlopen("libEGL.so.1", RTLD_NOW | RTLD_LOCAL);
	if (!egl)
		exit(EXIT_NO_EGL);
	get_address = EGL(gl_function, eglGetProcAddress, const char *);
}

static inline void *get_display(void)
{
	return EGL(void *, eglGetPlatformDisplay, int, void *, void *)(EGL_PLATFORM_SURFACELESS,
								       nullptr, nullptr);
}

/* Makes a new context current, and returns its surface. */
static inline void *make_current(void *display)
{
	static const int wanted[] = { EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE,
				      EGL_ES2_BIT, EGL_NONE };
	static const int size[] = { EGL_WIDTH, 64, EGL_HEIGHT, 64, EGL_NONE };
	static const int version[] = { EGL_CLIENT_VERSION, 2, EGL_NONE };
	void *config;
	int count;

	if (!EGL(unsigned, eglInitialize, void *, int *, int *)(display, nullptr, nullptr))
		exit(EXIT_NO_EGL);
	EGL(unsigned, eglChooseConfig, void *, const int *, void **, int,
	    int *)(display, wanted, &config, 1, &count);

	void *surface = EGL(void *, eglCreatePbufferSurface, void *, void *,
			    const int *)(display, config, size);
	void *context = EGL(void *, eglCreateContext, void *, void *, void *,
			    const int *)(display, config, nullptr, version);
	EGL(unsigned, eglMakeCurrent, void *, void *, void *, void *)(display, surface, surface,
								      context);
	return surface;
}
