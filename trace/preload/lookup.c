/*
 * Most programs find EGL with dlsym(), so it is replaced as well. Only glibc can name the original.
 * Sanitizers call dlsym() before they are ready, so this file is built without them.
 */
#include "base/array.h"
#include "trace/preload/hooks.h"

#include <dlfcn.h>

#ifdef __GLIBC__
typedef void *lookup_function(void *handle, const char *name);

static lookup_function *get_original(void)
{
	/* The present version, then the first on x86-64, arm64 and 32-bit ARM. */
	static const char *const versions[] = { "GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17",
						"GLIBC_2.4" };
	static lookup_function *_Atomic original;

	for (size_t i = 0; !original && i < ARRAY_SIZE(versions); i++)
		original = (lookup_function *)dlvsym(RTLD_NEXT, "dlsym", versions[i]);
	return original;
}

static bool may_be_hooked(const char *name)
{
	name += name[0] == 'e';
	return name[0] == 'g' && name[1] == 'l';
}

void *lookup_symbol(void *handle, const char *name)
{
	/* Not a tail call: RTLD_NEXT must count from this library. */
	void *volatile found = get_original()(handle, name);

	return found;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
EXPORTED void *dlsym(void *handle, const char *name)
{
	/* A tail call, since what the original finds depends on who calls it. */
	if (handle == RTLD_NEXT || !may_be_hooked(name) || !hooks_is_hooked(name))
		[[clang::musttail]]
		return get_original()(handle, name);
	return (void *)hooks_substitute(name, (gpuring_gl_function)lookup_symbol(handle, name),
					true);
}
#else
void *lookup_symbol(void *handle, const char *name)
{
	return dlsym(handle, name);
}
#endif
