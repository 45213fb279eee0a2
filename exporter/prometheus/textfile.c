#include "exporter/prometheus/textfile.h"

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "exporter/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define OUR_BEGINNING "# HELP gpuring_"
#define FILE_MODE 0644 /* node_exporter is another user */

/* Empties the page even if `fd` is no use. */
static int print_to(int fd, struct page *page)
{
	FILE *stream = fd < 0 || fchmod(fd, FILE_MODE) ? nullptr : fdopen(fd, "w");
	int error = stream ? page_print(page, stream) : -errno;

	page_clear(page);
	if (!stream) {
		file_close(&fd);
		return error;
	}
	if (fflush(stream) || ferror(stream))
		error = -errno;
	return fclose(stream) && !error ? -errno : error;
}

static int replace(const char *path, struct page *page)
{
	/* It does not end in .prom, so node_exporter never reads it half written. */
	char temporary[PATH_MAX + sizeof(".XXXXXX")];

	snprintf(temporary, sizeof(temporary), "%s.XXXXXX", path);

	int fd = mkostemp(temporary, O_CLOEXEC);
	int error = print_to(fd, page);
	if (!error && rename(temporary, path))
		error = -errno;
	if (error && fd >= 0)
		unlink(temporary);
	return error;
}

void textfile_write(struct textfile *file, struct page *page, bool up)
{
	page_add(page, "up", "Whether the sampler is delivering every feed", nullptr, up);
	page_add(page, "updated_timestamp_seconds", "When this file was written", nullptr,
		 (double)time(nullptr));

	int error = replace(file->path, page);
	if (error)
		unlink(file->path);
	if (error && !file->failing)
		log_error("cannot replace %s: %s; its folder must exist, be writable and have room",
			  file->path, strerror(-error));
	file->failing = error != 0;
}

static void write_down(struct textfile *file)
{
	textfile_write(file, &(struct page){}, false);
}

static int check_path(const char *path, bool overwrite)
{
	char beginning[sizeof(OUR_BEGINNING)];
	struct stat status;
	bool exists = lstat(path, &status) == 0;

	if (strcmp(path, "-") == 0 || (exists && !S_ISREG(status.st_mode))) {
		log_error("--output %s: --format prometheus replaces a plain file; name one", path);
		return -EINVAL;
	}
	if (exists && status.st_size && !overwrite &&
	    (file_read(beginning, sizeof(beginning), "%s", path) < 0 ||
	     !text_starts_with(beginning, OUR_BEGINNING))) {
		sink_log_error(path, -EEXIST);
		return -EEXIST;
	}
	if (fnmatch("*.prom", path, 0))
		log_info("%s: node_exporter reads only files whose names end in .prom", path);
	return 0;
}

/* Even SIGKILL must not leave values that look live. The guard inherits the blocked signals. */
static int start_guard(struct textfile *file)
{
	int lifeline[2];
	char nothing;

	if (pipe2(lifeline, O_CLOEXEC))
		return -errno;
	file->guard = fork();
	if (file->guard == 0) {
		setsid();
		close(lifeline[1]);
		while (read(lifeline[0], &nothing, 1) < 0 && errno == EINTR)
			continue;
		write_down(file);
		_exit(EXIT_SUCCESS);
	}

	int error = file->guard < 0 ? -errno : 0;
	close(lifeline[0]);
	file->guard_fd = lifeline[1];
	return error;
}

int textfile_open(struct textfile *file, const char *path, bool overwrite)
{
	int error = check_path(path, overwrite);

	*file = (struct textfile){ .path = path, .guard_fd = -1 };
	if (error)
		return error;
	write_down(file);
	if (file->failing)
		return -EIO;
	error = start_guard(file);
	if (error)
		log_error("cannot start a process: %s", strerror(-error));
	return error;
}

void textfile_close(struct textfile *file)
{
	file_close(&file->guard_fd);
	if (file->guard > 0)
		waitpid(file->guard, nullptr, 0);
}
