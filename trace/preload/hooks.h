/* The EGL and GL functions that the preloaded library stands in for, however they are found. */
#pragma once

#include "trace/gpuring-trace.h"

#define EXPORTED [[gnu::visibility("default")]]

/* clang-format off */
#define HOOKS(X) \
	X(eglSwapBuffers) X(eglSwapBuffersWithDamageEXT) X(eglSwapBuffersWithDamageKHR) \
	X(eglDestroyContext) X(eglTerminate) X(eglGetProcAddress) \
	X(glBeginQuery) X(glBeginQueryEXT) X(glGetQueryiv) X(glGetQueryivEXT) \
	X(glGetIntegerv) X(glGetInteger64v) X(glGetInteger64vEXT) X(glGetBooleanv) X(glGetFloatv)
/* clang-format on */

enum hook {
#define HOOK_ID(name) HOOK_##name,
	HOOKS(HOOK_ID) HOOK_COUNT
};

extern const gpuring_gl_function hook_replacements[HOOK_COUNT];

/* The driver's function behind a hook, or NULL. */
gpuring_gl_function hooks_get_real(enum hook hook);

#define REAL(name) ((typeof(&(name)))hooks_get_real(HOOK_##name))

/* Any function of the application's EGL or its GL, never a hook. */
gpuring_gl_function hooks_load_real(const char *name);

bool hooks_is_hooked(const char *name);

/* What to answer when dlsym(), or else eglGetProcAddress(), has found `found` for `name`. */
gpuring_gl_function hooks_substitute(const char *name, gpuring_gl_function found, bool by_dlsym);

/* The C library's dlsym(). */
void *lookup_symbol(void *handle, const char *name);
