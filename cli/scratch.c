#include "cli/scratch.h"

#include "base/folder.h"
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __ANDROID__
#define DEFAULT_TMPDIR "/data/local/tmp"
#else
#define DEFAULT_TMPDIR "/tmp"
#endif

#define LONGEST_TMPDIR 72 /* leaves a socket's address room for the rest */

[[noreturn]] static void run_janitor(const char *folder, const int lifeline[2])
{
	sigset_t all;
	char nothing;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, nullptr);
	setsid();
	prctl(PR_SET_NAME, "gpuring-janitor");
	close(lifeline[1]);
	while (read(lifeline[0], &nothing, 1) < 0 && errno == EINTR)
		;
	folder_remove(folder);
	_exit(EXIT_SUCCESS);
}

static int start_janitor(struct scratch *scratch)
{
	int lifeline[2];

	if (pipe2(lifeline, O_CLOEXEC))
		return -errno;

	pid_t janitor = fork();
	if (janitor == 0)
		run_janitor(scratch->folder, lifeline);

	int error = janitor < 0 ? -errno : 0;
	close(lifeline[0]);
	if (error) {
		close(lifeline[1]);
		return error;
	}
	scratch->janitor = janitor;
	scratch->lifeline_fd = lifeline[1];
	return 0;
}

static int make_folder(struct scratch *scratch)
{
	const char *parent = getenv("TMPDIR");

	if (!parent || *parent != '/' || strlen(parent) > LONGEST_TMPDIR)
		parent = DEFAULT_TMPDIR;
	snprintf(scratch->folder, sizeof(scratch->folder), "%s/gpuring-XXXXXX", parent);
	if (!mkdtemp(scratch->folder)) {
		int error = errno;

		log_error("cannot make a folder in %s: %s; set TMPDIR to a writable one", parent,
			  strerror(error));
		return -error;
	}

	int error = start_janitor(scratch);
	if (error) {
		log_error("cannot start a process: %s", strerror(-error));
		rmdir(scratch->folder);
	}
	return error;
}

int scratch_get_path(struct scratch *scratch, const char *name, char path[SCRATCH_PATH_BYTES])
{
	int error = scratch->janitor ? 0 : make_folder(scratch);

	if (error)
		return error;
	if (snprintf(path, SCRATCH_PATH_BYTES, "%s/%s", scratch->folder, name) >=
	    SCRATCH_PATH_BYTES)
		return -ENAMETOOLONG;
	return 0;
}

void scratch_close(struct scratch *scratch)
{
	if (!scratch->janitor)
		return;
	close(scratch->lifeline_fd);
	waitpid(scratch->janitor, nullptr, 0);
	scratch->janitor = 0;
}
