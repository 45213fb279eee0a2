/* Whether this process is being traced, and the way out for its records. Any thread may call. */
#pragma once

#include "trace/record.h"
#include "trace/wire.h"

#include <stdatomic.h>

/* Not 0 while a collector or a file takes events. It changes whenever tracing starts anew. */
extern _Atomic uint32_t process_session;

/* Sets the library up on first use, and reads the tracepoints' variables again. */
void process_join(void);

/* Counts the queues that record while nobody traces. */
void process_add_always_instrumented(int change);

/* Hears the collector, if that is due, and returns the session. */
uint32_t process_update(void);

/* Follow a run of records with process_flush(). */
void process_emit(const struct record *record);
void process_flush(void);

/* Reports that `count` events are missing, unless it is 0. `cause` is a LOSS(). */
void process_emit_loss(struct record_piece track, struct record_piece cause, uint64_t count);

#define LOSS(cause) RECORD_TEXT(cause "\0ucount\0")
