/* Does what gpu_counter_producer does with a library, and prints each property that it sets. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/system_properties.h>

int __system_property_set(const char *name, const char *value)
{
	printf("%s=%s\n", name, value);
	return fflush(stdout);
}

int main(int argc, char **argv)
{
	void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : nullptr;
	void (*start)(void) = library ? (void (*)(void))dlsym(library, "start") : nullptr;

	if (start)
		start();
	return EXIT_FAILURE;
}
