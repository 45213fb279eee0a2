#pragma once

#include "cli/threads/threads.h"

/* Puts into words why perf_event_open() failed with `error`. */
void threads_explain(struct threads_support *support, int error);
