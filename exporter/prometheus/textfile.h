/* The file that node_exporter reads. */
#pragma once

#include "exporter/prometheus/page.h"

#include <sys/types.h>

struct textfile {
	const char *path;
	pid_t guard;
	int guard_fd;
	bool failing;
};

/*
 * Writes the page of an exporter that is down, and starts a process that writes it again when this
 * one ends, however it ends. Without `overwrite`, only a file of our own is replaced. Logs why it
 * fails.
 */
int textfile_open(struct textfile *file, const char *path, bool overwrite);

/* Replaces the file with the page, which it empties. If it cannot, it removes the old one. */
void textfile_write(struct textfile *file, struct page *page, bool up);

void textfile_close(struct textfile *file);
