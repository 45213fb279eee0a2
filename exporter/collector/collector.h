/* Gathers the events that applications write to rings of their own. It trusts none of them. */
#pragma once

#include "exporter/event.h"

#include <sys/types.h>

/* The variable that names a collector's socket to applications, and where they look without it. */
#define COLLECTOR_VARIABLE "GPURING_EVENTS"
#define COLLECTOR_DEFAULT_SOCKET "/run/gpuring-exporter/events.sock"

/* For LD_PRELOAD, below the library folder: times the frames of an unmodified EGL program. */
#define COLLECTOR_FRAMES_LIBRARY "gpuring/libgpuring-frames.so"

/*
 * Listens at `path` ('@' for an abstract name) with the permissions `mode`, and removes the socket
 * when closed. Applications are told to trace as they join. Logs why it fails.
 */
int collector_open(const char *path, mode_t mode, struct event_source **source);

/*
 * Tells applications, present and future, to start or to stop. After a stop, drain with `last` set
 * to get what they had written; the source stays usable, and does not wake until the next start.
 */
void collector_set_tracing(struct event_source *source, bool tracing);
