/* Events as lines of text or JSON in a file, which needs no collector. Any thread may call. */
#pragma once

#include "trace/record.h"

/* Appends JSON if the name ends in .jsonl or .json; "-" is standard error. Logs why it fails. */
int trace_file_open(const char *path);

void trace_file_put(const struct record *record);
void trace_file_flush(void);

/* In the child of a fork: what is unwritten is the parent's to write. */
void trace_file_forget(void);
