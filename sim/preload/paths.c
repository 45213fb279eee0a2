/* Sends the paths that a board replaces into its folder. */
#include "base/array.h"
#include "base/text.h"
#include "sim/model/drm.h"
#include "sim/model/live.h"
#include "sim/preload/preload.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#define REAL_OPENAT REAL(openat, LARGE_FILE(openat))
#define REAL_FSTATAT REAL(fstatat, SYMBOL_STAT(fstatat))
#define REAL_READLINKAT REAL(readlinkat, "readlinkat")
#define REAL_FACCESSAT REAL(faccessat, "faccessat")
#define OWN_FDINFO "/proc/self/fdinfo/"

static bool is_within(const char *path, const char *folder)
{
	size_t length = strlen(folder);

	return strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/');
}

/* A process that the board lacks is the machine's. */
static bool is_board_process(const char *path)
{
	const char *pid = path + strlen("/proc/");
	char folder[32];
	struct stat status;

	if (!isdigit((unsigned char)*pid))
		return !*pid;
	snprintf(folder, sizeof(folder), "proc/%.*s", (int)strspn(pid, "0123456789"), pid);
	return REAL_FSTATAT(preload_board.folder_fd, folder, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool is_replaced(const char *path)
{
	static const char *const kept[] = { "/sys/fs", "/sys/devices/system", "/sys/kernel/mm",
					    "/sys/kernel/tracing" };

	if (!preload_board.state || path[0] != '/')
		return false;
	if (is_within(path, "/proc"))
		return !path[strlen("/proc")] || is_board_process(path);
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		if (is_within(path, kept[i]))
			return false;
	return is_within(path, "/sys") || is_within(path, "/dev/dri") ||
	       text_starts_with(path, "/dev/mali") || text_starts_with(path, "/dev/kgsl");
}

static bool redirect(int *folder_fd, const char **path)
{
	if (!is_replaced(*path))
		return false;
	*folder_fd = preload_board.folder_fd;
	(*path)++;
	return true;
}

/* Making a real node needs root. Its stand-in is a sticky file whose size is the device number. */
static void reveal_node(struct stat *status)
{
	if (!preload_board.state || status->st_dev != preload_device || !S_ISREG(status->st_mode) ||
	    !(status->st_mode & S_ISVTX))
		return;
	status->st_rdev = makedev((unsigned)status->st_size >> 8, status->st_size & UINT8_MAX);
	status->st_mode = S_IFCHR | (status->st_mode & ~(mode_t)(S_IFMT | S_ISVTX));
	status->st_size = 0;
}

static int open_node(const char *path, const struct stat *status, int flags)
{
	int fd = REAL_OPENAT(preload_board.folder_fd, path, flags & (O_ACCMODE | O_CLOEXEC));

	if (fd < 0 || major(status->st_rdev) != DRM_NODE_MAJOR)
		return fd;
	close(fd);
	return (int)libc_result(sim_drm_open(&preload_board, (int)minor(status->st_rdev), flags));
}

/* A live file is opened read-only whatever was asked; write() then fails, and is looked into. */
static int open_for_writing(const char *path, const struct stat *status, int flags)
{
	char line[LIVE_LINE_BYTES];

	/* sysfs refuses even root. */
	if (!(status->st_mode & S_IWUSR))
		return (int)libc_result(-EACCES);

	int fd = REAL_OPENAT(preload_board.folder_fd, path, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		return fd;
	if (preload_peek_live(fd, line))
		flags &= ~(O_ACCMODE | O_TRUNC);
	close(fd);
	return REAL_OPENAT(preload_board.folder_fd, path, flags);
}

/* The fdinfo of one of this process's own nodes is that of an idle client. Else -ENOENT. */
static int open_own_fdinfo(const char *path, int flags)
{
	char replacement[32];

	if (!preload_board.state || !text_starts_with(path, OWN_FDINFO))
		return -ENOENT;

	int fd = (int)strtol(path + strlen(OWN_FDINFO), nullptr, 10);
	const struct sim_file *file = sim_drm_find(&preload_board, fd);
	if (!file)
		return -ENOENT;
	snprintf(replacement, sizeof(replacement), LIVE_IDLE_FDINFO "/%u", file->gpu);
	return REAL_OPENAT(preload_board.folder_fd, replacement, flags);
}

static int open_at(int folder_fd, const char *path, int flags, mode_t mode)
{
	struct stat status;
	int fd = open_own_fdinfo(path, flags);

	if (fd != -ENOENT)
		return fd;
	if (!redirect(&folder_fd, &path))
		return REAL_OPENAT(folder_fd, path, flags, mode);
	flags &= ~O_CREAT;
	if (flags & O_PATH || ((flags & O_ACCMODE) == O_RDONLY && !is_within(path, "dev")))
		return REAL_OPENAT(folder_fd, path, flags);
	if (REAL_FSTATAT(folder_fd, path, &status, 0) < 0)
		return -1;
	reveal_node(&status);
	if (S_ISCHR(status.st_mode))
		return open_node(path, &status, flags);
	if ((flags & O_ACCMODE) == O_RDONLY)
		return REAL_OPENAT(folder_fd, path, flags);
	return open_for_writing(path, &status, flags);
}

static mode_t mode_argument(int flags, va_list arguments)
{
	return flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */

EXPORT int openat(int folder_fd, const char *path, int flags, ...)
{
	va_list arguments;

	va_start(arguments, flags);
	mode_t mode = mode_argument(flags, arguments);
	va_end(arguments);
	return open_at(folder_fd, path, flags, mode);
}
ALSO_PLAIN(openat);

EXPORT int open(const char *path, int flags, ...)
{
	va_list arguments;

	va_start(arguments, flags);
	mode_t mode = mode_argument(flags, arguments);
	va_end(arguments);
	return open_at(AT_FDCWD, path, flags, mode);
}
ALSO_PLAIN(open);

/* stdio reads behind the model's back, so a live file becomes a copy of its present text. */
static FILE *copy_live(const char *line)
{
	char text[LIVE_TEXT_BYTES];
	int length = (int)libc_result(live_read(&preload_board, line, text));
	FILE *file = length < 0 ? nullptr : fmemopen(nullptr, LIVE_TEXT_BYTES, "w+");

	if (file) {
		fwrite(text, 1, (size_t)length, file);
		fseek(file, 0, SEEK_SET);
	}
	return file;
}

EXPORT FILE *fopen(const char *path, const char *mode)
{
	char line[LIVE_LINE_BYTES];

	if (!is_replaced(path) && !text_starts_with(path, OWN_FDINFO))
		return REAL(fopen, LARGE_FILE(fopen))(path, mode);
	if (mode[0] != 'r' || strchr(mode, '+')) {
		errno = EROFS;
		return nullptr;
	}

	int fd = open_at(AT_FDCWD, path, O_RDONLY | O_CLOEXEC, 0);
	if (fd < 0)
		return nullptr;
	if (!preload_peek_live(fd, line))
		return fdopen(fd, mode);
	close(fd);
	return copy_live(line);
}
ALSO_PLAIN(fopen);

EXPORT DIR *opendir(const char *path)
{
	if (!is_replaced(path))
		return REAL(opendir, "opendir")(path);

	int fd = open_at(AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC, 0);
	return fd < 0 ? nullptr : fdopendir(fd);
}

/* The links in /proc/PID/fd are absolute, so the real kernel follows them out of the board. */
static int stat_link_target(int folder_fd, const char *path, struct stat *status)
{
	char target[PATH_MAX];
	ssize_t length = REAL_READLINKAT(folder_fd, path, target, sizeof(target) - 1);

	target[MAX(length, 0)] = '\0';
	if (!is_replaced(target))
		return (int)libc_result(-ENOENT);
	return REAL_FSTATAT(preload_board.folder_fd, target + 1, status, 0);
}

EXPORT int fstatat(int folder_fd, const char *path, struct stat *status, int flags)
{
	redirect(&folder_fd, &path);

	int result = REAL_FSTATAT(folder_fd, path, status, flags);
	if (result < 0 && errno == ENOENT && preload_board.state && !(flags & AT_SYMLINK_NOFOLLOW))
		result = stat_link_target(folder_fd, path, status);
	if (!result)
		reveal_node(status);
	return result;
}

EXPORT int stat(const char *path, struct stat *status)
{
	return fstatat(AT_FDCWD, path, status, 0);
}

EXPORT int lstat(const char *path, struct stat *status)
{
	return fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

EXPORT int fstat(int fd, struct stat *status)
{
	int result = REAL(fstat, SYMBOL_STAT(fstat))(fd, status);
	char line[LIVE_LINE_BYTES];

	if (result || !preload_board.state || status->st_dev != preload_device)
		return result;
	/* Some programs size their one read by this. */
	if (S_ISREG(status->st_mode) && status->st_size < LIVE_LINE_BYTES &&
	    preload_peek_live(fd, line))
		status->st_size = LIVE_TEXT_BYTES;

	const struct sim_file *file =
		status->st_ino == preload_state_inode ? sim_drm_find(&preload_board, fd) : nullptr;
	if (file && file->minor != NO_NODE) {
		status->st_mode |= S_ISVTX;
		status->st_size = DRM_NODE_MAJOR << 8 | file->minor;
	}
	reveal_node(status);
	return 0;
}
ALSO_PLAIN(fstatat);
ALSO_PLAIN(stat);
ALSO_PLAIN(lstat);
ALSO_PLAIN(fstat);

EXPORT int faccessat(int folder_fd, const char *path, int mode, int flags)
{
	redirect(&folder_fd, &path);
	return REAL_FACCESSAT(folder_fd, path, mode, flags);
}

EXPORT int access(const char *path, int mode)
{
	return is_replaced(path) ? faccessat(AT_FDCWD, path, mode, 0)
				 : REAL(access, "access")(path, mode);
}

EXPORT ssize_t readlinkat(int folder_fd, const char *path, char *target, size_t target_bytes)
{
	redirect(&folder_fd, &path);
	return REAL_READLINKAT(folder_fd, path, target, target_bytes);
}

EXPORT ssize_t readlink(const char *path, char *target, size_t target_bytes)
{
	return readlinkat(AT_FDCWD, path, target, target_bytes);
}

/* Asks the kernel where it ended up, because the folder's own path may be closed to us. */
EXPORT char *realpath(const char *path, char *resolved)
{
	char link[32];
	char target[PATH_MAX];

	if (!is_replaced(path))
		return REAL(realpath, "realpath")(path, resolved);

	int fd = open_at(AT_FDCWD, path, O_PATH | O_CLOEXEC, 0);
	if (fd < 0)
		return nullptr;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	ssize_t length = REAL_READLINKAT(AT_FDCWD, link, target, sizeof(target) - 1);
	close(fd);
	if (length < 0)
		return nullptr;
	target[length] = '\0';

	const char *inside =
		target + (is_within(target, preload_folder) ? strlen(preload_folder) : 0);
	return resolved ? memcpy(resolved, inside, strlen(inside) + 1) : strdup(inside);
}

/* Opening a node opens its stand-in too, so the real kernel reports that. */
EXPORT int inotify_add_watch(int fd, const char *path, uint32_t mask)
{
	char inside[PATH_MAX];

	if (is_replaced(path)) {
		snprintf(inside, sizeof(inside), "/proc/self/fd/%d%s", preload_board.folder_fd,
			 path);
		path = inside;
	}
	return REAL(inotify_add_watch, "inotify_add_watch")(fd, path, mask);
}

/* A board's process has no CPU time, whichever of the machine's has the same pid. */
EXPORT int clock_getcpuclockid(pid_t pid, clockid_t *clock)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d", pid);
	return is_replaced(path) ? ESRCH
				 : REAL(clock_getcpuclockid, "clock_getcpuclockid")(pid, clock);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
