/*
 * Runs drm_clients_scan() on the machine's own /proc, which needs no GPU: a plain file in
 * FOLDER/dri stands for a node, and an open file's position, which dup() and fork() share just as
 * they share a client, for its client id.
 *
 *     scanner FOLDER
 *
 * Each line of input is "scan", "walk" (read every descriptor's link, for comparison) or "nobody"
 * (give up root). The answer is a line with the CPU time in ns, then ID:PID:NEW for each client.
 */
#include "base/clock.h"
#include "base/text.h"
#include "drivers/usage/clients.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define NOBODY 65534

static char node_folder[PATH_MAX];

bool __real_fdinfo_read(struct kept_file *file, const char *process, int fd, struct fdinfo *info);
bool __wrap_fdinfo_read(struct kept_file *file, const char *process, int fd, struct fdinfo *info);
int __real_inotify_add_watch(int fd, const char *path, uint32_t mask);
int __wrap_inotify_add_watch(int fd, const char *path, uint32_t mask);

bool __wrap_fdinfo_read(struct kept_file *file, const char *process, int fd, struct fdinfo *info)
{
	char text[64];

	__real_fdinfo_read(file, process, fd, info);
	if (kept_read(file, text, sizeof(text), "%s/fdinfo/%d", process, fd) <= 0)
		return false;
	info->client_id = strtoull(text + strlen("pos:"), nullptr, 10);
	return true;
}

int __wrap_inotify_add_watch(int fd, const char *path, uint32_t mask)
{
	return __real_inotify_add_watch(fd, strcmp(path, "/dev/dri") == 0 ? node_folder : path,
					mask);
}

/* The scan calls this only on links into a dri folder. A stand-in's size is its minor. */
int stat(const char *file, struct stat *buf)
{
	int result = fstatat(AT_FDCWD, file, buf, 0);

	if (result == 0 && S_ISREG(buf->st_mode)) {
		buf->st_mode = S_IFCHR;
		buf->st_rdev = makedev(GPU_NODE_MAJOR, (unsigned)buf->st_size);
	}
	return result;
}

static void walk_process(const char *pid)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/proc/%s/fd", pid);

	DIR *folder = opendir(path);
	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (readlinkat(dirfd(folder), entry->d_name, path, sizeof(path)) < 0)
			continue;
	closedir(folder);
}

static void walk(void)
{
	DIR *proc = opendir("/proc");

	if (!proc)
		exit(EXIT_FAILURE);
	for (const struct dirent *entry; (entry = readdir(proc));)
		if (strtol(entry->d_name, nullptr, 10) > 0)
			walk_process(entry->d_name);
	closedir(proc);
}

int main(int argc, char **argv)
{
	static const struct gpu gpu = { .render_minor = 128, .card_minor = 1 };
	static struct drm_client clients[DRM_CLIENTS_MAX];
	uint64_t previous_ns = UINT64_MAX;
	char command[16];

	if (argc != 2)
		return EXIT_FAILURE;
	snprintf(node_folder, sizeof(node_folder), "%s/dri", argv[1]);
	while (fgets(command, sizeof(command), stdin)) {
		uint64_t start_ns = boottime_ns();
		uint64_t start_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		int count = 0;

		if (text_starts_with(command, "scan"))
			count = drm_clients_scan(&gpu, clients, DRM_CLIENTS_MAX);
		else if (text_starts_with(command, "walk"))
			walk();
		else if (setuid(NOBODY))
			return EXIT_FAILURE;
		printf("%" PRIu64, clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns);
		for (int i = 0; i < count; i++)
			printf(" %" PRIu64 ":%d:%d", clients[i].info.client_id, clients[i].pid,
			       clients[i].opened_after_ns >= previous_ns);
		printf("\n");
		fflush(stdout);
		previous_ns = start_ns;
	}
	return EXIT_SUCCESS;
}
