/* Streams a recording in JSON lines into a summary. */
#pragma once

#include "cli/summary/summary.h"

#include <stdio.h>

#define RECORDING_MAX_LINE_BYTES ((size_t)4 << 20)

/* Returns a settled summary, or NULL. Logs damage, and a cut, with `name` and the line's number. */
struct summary *recording_read(FILE *file, const char *name);
