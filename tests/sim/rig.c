#include "tests/sim/rig.h"

#include "base/file.h"
#include "base/folder.h"
#include "sim/board.h"
#include "sim/preload/preload.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define PARENT_TEMPLATE "/tmp/gpuring-XXXXXX"

static uint64_t now_ns = NS_PER_S;
static char parent[sizeof(PARENT_TEMPLATE)];
static char folder[sizeof(parent) + sizeof("/board")];
static struct sim_board board;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */

EXPORT int clock_gettime(clockid_t, struct timespec *now)
{
	*now = timespec_from_ns(now_ns);
	return 0;
}

EXPORT int clock_nanosleep(clockid_t, int flags, const struct timespec *until, struct timespec *)
{
	assert_int_equal(flags, TIMER_ABSTIME);
	now_ns = MAX(now_ns, (uint64_t)until->tv_sec * NS_PER_S + (uint64_t)until->tv_nsec);
	return 0;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

void rig_pass(uint64_t ns)
{
	now_ns += ns;
}

const struct sim_state *rig_create(const char *spec)
{
	rig_remove(nullptr);
	memcpy(parent, PARENT_TEMPLATE, sizeof(parent));
	assert_non_null(mkdtemp(parent));
	snprintf(folder, sizeof(folder), "%s/board", parent);
	assert_int_equal(sim_board_create(spec, folder), 0);
	assert_int_equal(gpuring_sim_attach(folder), 0);
	assert_int_equal(sim_attach(&board, folder, false), 0);
	return board.state;
}

int rig_remove(void **)
{
	if (board.state) {
		sim_detach(&board);
		folder_remove(parent);
	}
	return 0;
}

void rig_set(const char *settings)
{
	assert_int_equal(sim_board_set(folder, 0, settings), 0);
}

const char *rig_path(const char *path)
{
	static char joined[PATH_MAX];

	snprintf(joined, sizeof(joined), "%s%s", folder, path);
	return joined;
}

int rig_open_node(void)
{
	int fd = open("/dev/dri/renderD128", O_RDWR | O_CLOEXEC);

	assert_true(fd >= 0);
	return fd;
}

int rig_call(int fd, uint32_t request, void *argument)
{
	int result = ioctl(fd, request, argument);

	return result < 0 ? -errno : result;
}

const char *rig_read(const char *path)
{
	static char text[4096];
	int length = file_read(text, sizeof(text), "%s", path);

	return length < 0 ? strerror(-length) : text;
}
