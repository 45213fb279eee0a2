/* Preloaded, this makes each allocation show in strace as a failed write of "allocation". */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
void *__libc_realloc(void *ptr, size_t size);

static void *shown(void *memory)
{
	syscall(SYS_write, -1, "allocation", sizeof("allocation"));
	return memory;
}

void *malloc(size_t size)
{
	return shown(__libc_malloc(size));
}

void *calloc(size_t nmemb, size_t size)
{
	return shown(__libc_calloc(nmemb, size));
}

void *realloc(void *ptr, size_t size)
{
	return shown(__libc_realloc(ptr, size));
}
