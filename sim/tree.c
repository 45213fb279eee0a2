#include "sim/tree.h"

#include "base/array.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER_MODE 0755
#define NODE_MODE (S_ISVTX | 0666)

struct tree_text tree_format(const char *format, ...)
{
	struct tree_text out;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(out.text, sizeof(out.text), format, arguments);
	va_end(arguments);
	return out;
}

static void check(struct tree *tree, bool succeeded)
{
	if (!succeeded && !tree->error)
		tree->error = -errno;
}

static void make_parents(struct tree *tree, struct tree_text path)
{
	for (char *slash = strchr(path.text, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		/* Whatever the umask, a sampler that gave up root must get through. */
		if (mkdirat(tree->folder_fd, path.text, FOLDER_MODE) == 0)
			check(tree, fchmodat(tree->folder_fd, path.text, FOLDER_MODE, 0) == 0);
		*slash = '/';
	}
}

static void remove_empty_parents(const struct tree *tree, struct tree_text path)
{
	for (char *slash = strrchr(path.text, '/'); slash; slash = strrchr(path.text, '/')) {
		*slash = '\0';
		if (unlinkat(tree->folder_fd, path.text, AT_REMOVEDIR) < 0)
			return;
	}
}

/* Returns whether to create the entry. One that a test put there is left alone. */
static bool prepare(struct tree *tree, struct tree_text path)
{
	struct stat status;

	if (tree->removing) {
		unlinkat(tree->folder_fd, path.text, 0);
		remove_empty_parents(tree, path);
		return false;
	}
	if (fstatat(tree->folder_fd, path.text, &status, AT_SYMLINK_NOFOLLOW) == 0)
		return false;
	make_parents(tree, path);
	return true;
}

static void put_file(struct tree *tree, struct tree_text path, mode_t mode, const char *text,
		     off_t size)
{
	if (!prepare(tree, path))
		return;

	int fd = openat(tree->folder_fd, path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	check(tree, fd >= 0);
	if (fd < 0)
		return;
	check(tree, (text ? dprintf(fd, "%s\n", text) : ftruncate(fd, size)) >= 0);
	check(tree, fchmod(fd, mode) == 0);
	close(fd);
}

void tree_file(struct tree *tree, const char *folder, const char *name, mode_t mode,
	       const char *text)
{
	put_file(tree, tree_format("%s/%s", folder, name), mode, text, 0);
}

void tree_node(struct tree *tree, const char *folder, const char *name, int major, int minor)
{
	put_file(tree, tree_format("%s/%s", folder, name), NODE_MODE, nullptr, major << 8 | minor);
}

void tree_link(struct tree *tree, const char *folder, const char *name, const char *target)
{
	struct tree_text path = tree_format("%s/%s", folder, name);

	if (prepare(tree, path))
		check(tree, symlinkat(target, tree->folder_fd, path.text) == 0);
}

void tree_link_within(struct tree *tree, const char *folder, const char *name, const char *path)
{
	struct tree_text target = tree_format("../%s", path);

	for (const char *slash = strchr(folder, '/'); slash; slash = strchr(slash + 1, '/'))
		target = tree_format("../%s", target.text);
	tree_link(tree, folder, name, target.text);
}
