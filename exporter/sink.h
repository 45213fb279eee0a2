/*
 * Carries whole records to a file or a pipe without waiting for it. After a failure, a file ends
 * with its last whole record. The caller ignores SIGPIPE and SIGXFSZ.
 */
#pragma once

#include <stddef.h>

#define SINK_MAX_RECORD_BYTES ((size_t)4 << 20)
#define SINK_BACKLOG_BYTES ((size_t)16 << 20)

struct sink;

/*
 * `path` may be "-" for standard output. Without `overwrite`, an existing file is -EEXIST; a device
 * or a FIFO is just opened. Starts no thread before the first write.
 */
int sink_open(const char *path, bool overwrite, struct sink **result);

/* Logs a failure of any call here, with its remedy. */
void sink_log_error(const char *path, int error);

bool sink_is_file(const struct sink *sink);
bool sink_is_terminal(const struct sink *sink);

/* Room for one record of at most `bytes`, to encode in place; NULL after a failure. */
char *sink_reserve(struct sink *sink, size_t bytes);

/* Ends the record begun by sink_reserve() at `end`. */
void sink_commit(struct sink *sink, const char *end);

/* Whether the backlog is at its limit. Past it, sink_reserve() will soon have to wait. */
bool sink_is_full(const struct sink *sink);

/* Sends on what is due. Returns the first failure so far, such as -ENOSPC or -EPIPE. */
int sink_flush(struct sink *sink);

/* Readable when sink_flush() should be called, even though nothing new was committed. */
int sink_get_fd(const struct sink *sink);

/* Waits for at most `timeout_ms` (-1 for ever). True once all is written, or writing has failed. */
bool sink_drain(struct sink *sink, int timeout_ms);

/* Waits until everything is written, and frees the sink. Returns the first failure. */
int sink_close(struct sink *sink);
