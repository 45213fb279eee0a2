/* Some programs close every descriptor, and the number of ours may by now be one of theirs. */
#pragma once

#include <sys/stat.h>

struct owned_fd {
	int number; /* negative for none */
	struct stat identity;
};

static inline bool owned_fd_take(struct owned_fd *fd, int number)
{
	fd->number = number;
	return number >= 0 && fstat(number, &fd->identity) == 0;
}

/* Forgets the descriptor if it is no longer the one taken. */
static inline bool owned_fd_is_valid(struct owned_fd *fd)
{
	struct stat status;

	if (fd->number >= 0 &&
	    (fstat(fd->number, &status) || status.st_ino != fd->identity.st_ino ||
	     status.st_dev != fd->identity.st_dev))
		fd->number = -1;
	return fd->number >= 0;
}
