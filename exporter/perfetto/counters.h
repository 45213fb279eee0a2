/*
 * A stream's GPU counter tracks, and the one packet that is written for every sample.
 *
 * Perfetto draws a value back to the counter's previous one, so of a run of zeros only the first
 * and the last are needed. Which is the last shows a sample later: each packet waits that long.
 */
#pragma once

#include "exporter/perfetto/sequence.h"

struct counters;

/* Describes the counters and holds their baseline. Returns NULL if memory runs out. */
struct counters *counters_open(struct sequence *sequence, const struct stream *stream);

/* A track has no way to show an unknown value, so once it has begun NaN is written as 0. */
void counters_add(struct counters *counters, uint64_t ts_ns, const double *values);

/* Writes the packet that is waiting. */
void counters_flush(struct counters *counters);

/* Gives every counter that is in a run of zeros an entry at the latest sample. */
void counters_repeat_zeros(struct counters *counters);

/* Repeats the names and units after sequence_clear(). */
void counters_describe(struct counters *counters);

/* Ends the runs, writes the last packet and frees the counters. */
void counters_close(struct counters *counters);
