/* The calling thread's ring. */
#pragma once

#include "trace/record.h"
#include "trace/wire.h"

/* Once, with the way to reach the collector. */
void writer_set_up(int (*send)(enum wire_message message, int fd));

/* Makes and sends a ring first, if the thread has none for this connection. Never blocks. */
void writer_put(uint32_t connection, const struct record *record);

/* In the child of a fork, which inherits no ring. */
void writer_forget(void);

/* The calling thread and its process, as events name them. */
struct wire_thread writer_describe_thread(void);
