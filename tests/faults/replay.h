/* The sums in an output that holds one field of one feed, as a user's tools would find them. */
#pragma once

#include "tests/faults/audit.h"

struct sums replay_json(const char *path, enum gpuring_feed feed);

/* A trace of processes gives no start, end or measured time. */
struct sums replay_trace(const char *path);

/* A Prometheus page gives no start or end. It is cut into lines in place. */
struct sums replay_page(char *text);
