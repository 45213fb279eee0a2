/*
 * Carries whole records to a file or a pipe without waiting for it. After a failure, a file ends
 * with its last whole record.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct sink;

/* `path` may be "-" for standard output. Without `overwrite`, an existing file is -EEXIST. */
int sink_open(const char *path, bool overwrite, struct sink **sink);

/* Room for one record of at most `bytes`, to encode in place; NULL after a failure. */
char *sink_reserve(struct sink *sink, size_t bytes);

/* Ends the record begun by sink_reserve() at `end`. */
void sink_commit(struct sink *sink, const char *end);

/* Sends on what is due. Returns the first failure so far, such as -ENOSPC or -EPIPE. */
int sink_flush(struct sink *sink);

/* Waits until everything is written, and frees the sink. Returns the first failure. */
int sink_close(struct sink *sink);
