#include "cli/paths.h"

#include "base/log.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef GPURING_BIN_TO_LIB
#define GPURING_BIN_TO_LIB "../lib"
#endif

static int find(const char *folder, const char *name, char path[PATH_MAX])
{
	char self[PATH_MAX] = "";
	char wanted[2 * PATH_MAX];

	if (readlink("/proc/self/exe", self, sizeof(self) - 1) > 0)
		*strrchr(self, '/') = '\0';
	snprintf(wanted, sizeof(wanted), "%s/%s/%s", self, folder, name);
	if (realpath(wanted, path))
		return 0;

	int error = errno;
	log_error("cannot find %s: %s; install all of gpuring", wanted, strerror(error));
	return -error;
}

int paths_find_program(const char *name, char path[PATH_MAX])
{
	return find(".", name, path);
}

int paths_find_library(const char *name, char path[PATH_MAX])
{
	int error = find(GPURING_BIN_TO_LIB, name, path);

	if (!error && strpbrk(path, " :")) {
		log_error("LD_PRELOAD cannot name %s; install gpuring in a path with no space or "
			  "colon",
			  path);
		return -EINVAL;
	}
	return error;
}

void paths_preload(const char *library)
{
	const char *others = getenv("LD_PRELOAD");
	char *all;

	if (asprintf(&all, "%s%s%s", others ? others : "", others ? ":" : "", library) < 0)
		return;
	setenv("LD_PRELOAD", all, 1);
	free(all);
}
