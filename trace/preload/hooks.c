#include "trace/preload/hooks.h"

#include "base/array.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

#define HOOK_NAME(name) #name,
static const char *const names[] = { HOOKS(HOOK_NAME) };

static _Atomic gpuring_gl_function reals[HOOK_COUNT];
static void *_Atomic egl_library;

static enum hook find_hook(const char *name)
{
	enum hook hook = 0;

	while (hook < HOOK_COUNT && strcmp(names[hook], name) != 0)
		hook++;
	return hook;
}

bool hooks_is_hooked(const char *name)
{
	return find_hook(name) != HOOK_COUNT;
}

/* Programs close EGL and open it again, which would leave our pointers dangling. */
static void *pin_library_of(gpuring_gl_function function)
{
	Dl_info info;

	if (!dladdr((void *)function, &info))
		return nullptr;
	return dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

static gpuring_gl_function find_next(const char *name)
{
	void *found = lookup_symbol(RTLD_NEXT, name);

	if (!found)
		dlerror(); /* or the application would take the failure for its own */
	return (gpuring_gl_function)found;
}

static void remember(enum hook hook, gpuring_gl_function real)
{
	void *library = real ? pin_library_of(real) : nullptr;

	if (!egl_library && names[hook][0] == 'e')
		egl_library = library;
	reals[hook] = real;
}

static gpuring_gl_function find_exported(const char *name)
{
	gpuring_gl_function found = find_next(name);

	if (!found && egl_library && name[0] == 'e')
		found = (gpuring_gl_function)lookup_symbol(egl_library, name);
	return found;
}

gpuring_gl_function hooks_load_real(const char *name)
{
	gpuring_gl_function found = find_exported(name);

	if (found || !strcmp(name, names[HOOK_eglGetProcAddress]))
		return found;

	gpuring_gl_loader *load = (gpuring_gl_loader *)hooks_get_real(HOOK_eglGetProcAddress);
	return load ? load(name) : nullptr;
}

/* For a library that was opened privately, and whose own calls to GL have come to us. */
static gpuring_gl_function find_in_loaded_libraries(const char *name)
{
	static const char *const libraries[] = { "libEGL.so.1", "libGLESv2.so.2", "libGL.so.1",
						 "libOpenGL.so.0", "libGLESv1_CM.so.1" };
	void *found = nullptr;

	for (size_t i = 0; i < ARRAY_SIZE(libraries) && !found; i++) {
		void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);

		found = library ? lookup_symbol(library, name) : nullptr;
	}
	dlerror();
	return (gpuring_gl_function)found;
}

gpuring_gl_function hooks_get_real(enum hook hook)
{
	if (!reals[hook]) {
		gpuring_gl_function real = find_exported(names[hook]);

		if (!real)
			real = find_in_loaded_libraries(names[hook]);
		remember(hook, real ? real : hooks_load_real(names[hook]));
	}
	return reals[hook];
}

gpuring_gl_function hooks_substitute(const char *name, gpuring_gl_function found, bool by_dlsym)
{
	enum hook hook = found ? find_hook(name) : HOOK_COUNT;

	if (hook == HOOK_COUNT)
		return found;
	if (found == hook_replacements[hook])
		return hooks_get_real(hook) ? found : nullptr;
	if (!reals[hook]) {
		gpuring_gl_function next = find_next(name);

		remember(hook, next ? next : found);
	}
	/* An EGL that wraps another must reach the inner one, and not come back to itself. */
	if (by_dlsym && name[0] == 'e' && found != reals[hook])
		return found;
	return hook_replacements[hook];
}
