/* A board's /proc. */
#include "base/array.h"
#include "sim/model/live.h"
#include "sim/tree.h"

#define FILE_MODE 0644
/* Near the kernel's ceiling, where the machine's own processes are least likely to be. */
#define FIRST_PID 4'194'200
#define NODE_FD "5"

static const struct {
	const char *name;
	const char *cgroup;
	unsigned percent;
	unsigned memory_kib;
} processes[] = {
	{ "game", "/user.slice/user-1000.slice/session-1.scope", 90, 290 * 1024 },
	{ "weston", "/system.slice/weston.service", 10, 36496 },
};

static void describe_client(struct tree *tree, const struct sim_gpu *gpu, uint32_t index,
			    size_t position)
{
	size_t serial = index * ARRAY_SIZE(processes) + position + 1;
	struct tree_text folder = tree_format("proc/%zu", FIRST_PID + serial);

	tree_file(tree, folder.text, "comm", FILE_MODE, processes[position].name);
	tree_file(tree, folder.text, "cgroup", FILE_MODE,
		  TREE_TEXT("0::%s", processes[position].cgroup));
	tree_link(tree, folder.text, "fd/0", "/dev/null");
	tree_file(tree, folder.text, "fdinfo/0", FILE_MODE, "pos:\t0\nflags:\t02");
	tree_link(tree, folder.text, "fd/" NODE_FD,
		  TREE_TEXT("/dev/dri/renderD%d", gpu->render_minor));
	tree_file(tree, folder.text, "fdinfo/" NODE_FD, FILE_MODE,
		  TREE_TEXT(LIVE_MARK "fdinfo %u %zu %u %u", index, serial,
			    processes[position].percent, processes[position].memory_kib));
}

void procfs_describe(struct tree *tree, const struct sim_gpu *gpu, uint32_t index, bool clients)
{
	tree_link(tree, "proc", "self", "/proc/self");
	tree_file(tree, LIVE_IDLE_FDINFO, TREE_TEXT("%u", index), FILE_MODE,
		  TREE_TEXT(LIVE_MARK "fdinfo %u %u", index, FIRST_PID));
	for (size_t i = 0; clients && gpu->render_minor != NO_NODE && i < ARRAY_SIZE(processes);
	     i++)
		describe_client(tree, gpu, index, i);
}
