/* The process's connection to a collector. The caller of each function holds the process lock. */
#pragma once

#include "trace/wire.h"

/* Connects if it is time to try, and reads what the collector has said. Never blocks. */
void link_update(const char *path, uint64_t now_ns);

/* A number for this connection while the collector wants events, else 0. */
uint32_t link_get_tracing_connection(void);

/* `fd` goes along unless it is negative. Never blocks. */
int link_send(enum wire_message message, int fd);

/* Hangs up; the next update connects again. */
void link_close(void);
