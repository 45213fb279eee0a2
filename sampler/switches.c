#include "sampler/switches.h"

#include "base/array.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define UNSTABLE_IOCTLS "unstable_ioctls"
#define PROFILING_PREFIX "profiling-"
#define VALUE_BYTES 16
#define NAME_BYTES 32
#define PATH_BYTES (CONFIG_PATH_BYTES + NAME_BYTES)

/* Each hold has a shared lock on the saved value, so the last of any sampler puts it back. */
static struct hold {
	char device[sizeof(((struct gpu *)nullptr)->device)];
	enum kernel_switch which;
	char name[NAME_BYTES];
	int saved_fd;
} holds[2 * GPU_MAX];
static size_t hold_count;

/* A saved value's name tells which switch it is, so no path ever comes from outside. */
static bool switch_path(const char *name, char path[PATH_BYTES])
{
	const char *minor = name + strlen(PROFILING_PREFIX);

	if (strcmp(name, UNSTABLE_IOCTLS) == 0)
		snprintf(path, PATH_BYTES, "/sys/module/panfrost/parameters/" UNSTABLE_IOCTLS);
	else if (text_starts_with(name, PROFILING_PREFIX))
		snprintf(path, PATH_BYTES, "/sys/dev/char/%d:%lu/device/profiling", GPU_NODE_MAJOR,
			 strtoul(minor, nullptr, 10));
	else
		return false;
	return true;
}

static int open_saved(const struct config *config, const char *name, int flags,
		      char path[PATH_BYTES])
{
	snprintf(path, PATH_BYTES, "%s/%.*s", config->state_dir, NAME_BYTES - 1, name);

	int fd = open(path, flags | O_RDWR | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
	return fd < 0 ? -errno : fd;
}

/* Every write of unstable_ioctls logs a notice, so write only what has to change. */
static int put_back(const char *path, int saved_fd)
{
	char saved[VALUE_BYTES], present[VALUE_BYTES];
	int length = file_read(present, sizeof(present), "%s", path);

	if (length == -ENOENT || file_reread(saved_fd, saved, sizeof(saved)) <= 0)
		return 0;
	return strcmp(saved, present) == 0 ? 0 : file_write(path, 0, saved);
}

static int restore(const struct config *config, const char *name)
{
	char path[PATH_BYTES], saved_path[PATH_BYTES];
	int error = 0;

	if (!switch_path(name, path))
		return 0;

	int fd = open_saved(config, name, 0, saved_path);
	if (fd < 0)
		error = fd == -ENOENT ? 0 : fd;
	else if (flock(fd, LOCK_EX | LOCK_NB) == 0 && (error = put_back(path, fd)) == 0)
		unlink(saved_path);
	if (error)
		log_error("cannot put %s back: %s; run 'gpuring-sampler --restore' as root", path,
			  strerror(-error));
	file_close(&fd);
	return error;
}

int switches_restore(const struct config *config)
{
	DIR *folder = opendir(config->state_dir);
	int first_error = 0;

	if (!folder)
		return errno == ENOENT ? 0 : -errno;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		int error = restore(config, entry->d_name);

		first_error = first_error ? first_error : error;
	}
	closedir(folder);
	return first_error;
}

static struct hold *find_hold(const struct gpu *gpu, enum kernel_switch which)
{
	for (size_t i = 0; i < hold_count; i++)
		if (holds[i].which == which && strcmp(holds[i].device, gpu->device) == 0)
			return &holds[i];
	return nullptr;
}

static void release(const struct config *config, struct hold *hold)
{
	file_close(&hold->saved_fd);
	restore(config, hold->name);
	*hold = holds[--hold_count];
}

/* Joins those who hold the saved value, if there is one or `flags` makes it. */
static int lock_saved(const struct config *config, struct hold *hold, int flags)
{
	char path[PATH_BYTES];
	struct stat status;

	while (hold->saved_fd < 0) {
		hold->saved_fd = open_saved(config, hold->name, flags, path);
		if (hold->saved_fd < 0)
			return hold->saved_fd;
		flock(hold->saved_fd, LOCK_SH);
		/* Another sampler put the switch back while we waited. */
		if (fstat(hold->saved_fd, &status) == 0 && !status.st_nlink)
			file_close(&hold->saved_fd);
	}
	return 0;
}

static int turn_on(const struct config *config, struct hold *hold, const char *on)
{
	static bool told_of_taint;
	char path[PATH_BYTES], present[VALUE_BYTES], saved[VALUE_BYTES];

	switch_path(hold->name, path);
	lock_saved(config, hold, 0);

	int result = file_read(present, sizeof(present), "%s", path);
	if (result < 0 || strcmp(present, on) == 0)
		return MIN(result, 0);
	if (!config->set_switches)
		return -EPERM;

	mkdir(config->state_dir, S_IRWXU);
	result = lock_saved(config, hold, O_CREAT);
	if (!result && file_reread(hold->saved_fd, saved, sizeof(saved)) <= 0 &&
	    pwrite(hold->saved_fd, present, strlen(present), 0) < 0)
		result = -errno;
	if (!result)
		result = file_write(path, 0, on);
	if (!result && hold->which == SWITCH_UNSTABLE_IOCTLS && !told_of_taint) {
		log_info("setting panfrost's unstable_ioctls while counting, "
			 "which taints the kernel until reboot");
		told_of_taint = true;
	}
	return result == -EPERM ? -EACCES : result;
}

int switches_hold(const struct config *config, const struct gpu *gpu, enum kernel_switch which)
{
	struct hold *hold = find_hold(gpu, which);
	char name[NAME_BYTES] = UNSTABLE_IOCTLS;

	if (which == SWITCH_PROFILING)
		snprintf(name, sizeof(name), PROFILING_PREFIX "%d", gpu->render_minor);
	if (hold && strcmp(hold->name, name) != 0) { /* rebound, with another node */
		release(config, hold);
		hold = nullptr;
	}
	if (!hold) {
		if (hold_count == ARRAY_SIZE(holds))
			return -E2BIG;
		hold = &holds[hold_count++];
		*hold = (struct hold){ .which = which, .saved_fd = -1 };
		text_copy(hold->device, sizeof(hold->device), gpu->device);
		text_copy(hold->name, sizeof(hold->name), name);
	}
	if (which == SWITCH_UNSTABLE_IOCTLS)
		return turn_on(config, hold, "Y");
	/* panthor's is a mask: 1 counts cycles and 2 counts time. */
	return turn_on(config, hold, strcmp(gpu->driver, "panthor") == 0 ? "3" : "1");
}

void switches_release(const struct config *config, const struct gpu *gpu, enum kernel_switch which)
{
	struct hold *hold = find_hold(gpu, which);

	if (hold)
		release(config, hold);
}

void switches_release_all(const struct config *config)
{
	while (hold_count)
		release(config, holds);
}
