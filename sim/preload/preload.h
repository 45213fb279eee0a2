/*
 * The libc functions that the model stands in for. Each is defined under its C name; the headers
 * turn that into the symbol that programs built like ours call, such as open64.
 */
#pragma once

#include "sim/model/state.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/types.h>

#define EXPORT [[gnu::visibility("default")]]

#ifdef __GLIBC__
#define LARGE_FILE(name) #name "64"
#else
#define LARGE_FILE(name) #name
#endif

/* A 32-bit system with a 64-bit time_t has other symbols again. */
#if __SIZEOF_LONG__ == 4 && (!defined(__GLIBC__) || defined(__USE_TIME_BITS64))
#define SYMBOL_CLOCK_GETTIME "__clock_gettime64"
#define SYSCALL_CLOCK_GETTIME SYS_clock_gettime64
#define SYMBOL_STAT(name) "__" LARGE_FILE(name) "_time64"
#else
#define SYMBOL_CLOCK_GETTIME "clock_gettime"
#define SYSCALL_CLOCK_GETTIME SYS_clock_gettime
#define SYMBOL_STAT(name) LARGE_FILE(name)
#endif

/* Programs built without large-file support, as Mesa's are in part, call the plain names. */
#if defined(__GLIBC__) && __SIZEOF_LONG__ == 8
#define ALSO_PLAIN(name) __asm__(".globl " #name "\n.set " #name ", " LARGE_FILE(name))
#else
#define ALSO_PLAIN(name) extern int no_plain_##name
#endif

struct libc_function {
	const char *symbol;
	void *_Atomic address;
};

static inline void *libc_function_find(struct libc_function *function)
{
	if (!function->address)
		function->address = dlsym(RTLD_NEXT, function->symbol);
	return function->address;
}

/*
 * libc's own `function`, whose symbol is `name`. The section lets attach.c find them all, and
 * `used` stops clang from splitting them into their members.
 */
#define REAL(function, name)                                                                       \
	__extension__({                                                                            \
		[[gnu::section("libc_functions"),                                                  \
		  gnu::used]] static struct libc_function real = { .symbol = (name) };             \
		(typeof(function) *)libc_function_find(&real);                                     \
	})

/* Its state is NULL in a process that is on no board. */
extern struct sim_board preload_board;

/* Puts this process on a board. For tests that link the model and have no GPURING_SIM. */
EXPORT int gpuring_sim_attach(const char *folder);

/* The folder's real path, and the identity of its state file. */
extern char preload_folder[];
extern dev_t preload_device;
extern ino_t preload_state_inode;

/* Whether `fd` is a live file; if so, gives its line. */
bool preload_peek_live(int fd, char *line);

/* From a count or a negative errno to libc's convention. */
static inline ssize_t libc_result(ssize_t result)
{
	if (result >= 0)
		return result;
	errno = (int)-result;
	return -1;
}
