/* Joins the board when the program starts, and gives it the board's clock and kernel version. */
#include "base/clock.h"
#include "sim/preload/preload.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

struct sim_board preload_board;
char preload_folder[PATH_MAX];
dev_t preload_device;
ino_t preload_state_inode;

int gpuring_sim_attach(const char *folder)
{
	struct sim_board board;
	struct stat status;

	if (preload_board.state)
		sim_detach(&preload_board);
	if (!realpath(folder, preload_folder))
		return -errno;

	int error = sim_attach(&board, folder, false);
	if (error)
		return error;
	fstat(board.state_fd, &status);
	preload_device = status.st_dev;
	preload_state_inode = status.st_ino;
	preload_board = board;
	return 0;
}

/* Now, so that a forked child does not run the loader, as it would not on a real board. */
[[gnu::constructor]]
static void find_libc_functions(void)
{
	extern struct libc_function first[] __asm__("__start_libc_functions");
	extern struct libc_function end[] __asm__("__stop_libc_functions");

	for (struct libc_function *each = first; each != end; each++)
		libc_function_find(each);
}

/* Carrying on without the board would let the program loose on the machine's real GPUs. */
[[gnu::constructor]]
static void attach_from_environment(void)
{
	const char *folder = getenv("GPURING_SIM");
	int error = folder ? gpuring_sim_attach(folder) : 0;

	if (!error)
		return;
	fprintf(stderr, "libgpuring-sim: GPURING_SIM=%s is not a board of this version: %s\n",
		folder, strerror(-error));
	_exit(EXIT_FAILURE);
}

/* AddressSanitizer otherwise refuses to run behind a preloaded library. */
EXPORT const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */

EXPORT int clock_gettime(clockid_t clock, struct timespec *now)
{
	/* An allocator may read the clock from inside the first dlsym(), which cannot nest. */
	if (!preload_board.state)
		return (int)syscall(SYSCALL_CLOCK_GETTIME, clock, now);

	int result = REAL(clock_gettime, SYMBOL_CLOCK_GETTIME)(clock, now);
	if (clock != CLOCK_BOOTTIME || result)
		return result;

	uint64_t slept_ns = preload_board.state->slept_ns;
	if (slept_ns)
		*now = timespec_from_ns((uint64_t)now->tv_sec * NS_PER_S + (uint64_t)now->tv_nsec +
					slept_ns);
	return 0;
}

EXPORT int uname(struct utsname *names)
{
	int result = REAL(uname, "uname")(names);

	if (!result && preload_board.state) {
		uint32_t kernel = preload_board.state->gpus[0].hardware.kernel;

		snprintf(names->release, sizeof(names->release), "%u.%u.0-simulated",
			 LINUX_MAJOR(kernel), LINUX_MINOR(kernel));
	}
	return result;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
