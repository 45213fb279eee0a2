/* The processes feed in a trace: tracks for each DRM client under its process, and for cgroups. */
#pragma once

#include "exporter/perfetto/sequence.h"

/* The field that also goes to the viewer's own GPU memory tracks. */
#define PROCESSES_MEMORY_FIELD "memory_resident"

struct processes;

/* Returns NULL if memory runs out. */
struct processes *processes_open(struct sequence *sequence, const struct stream *stream);
void processes_add(struct processes *processes, const struct gpuring_sample *sample);

/* Writes every value at the next sample, changed or not. */
void processes_repeat(struct processes *processes);

/* Ends the tracks at `end_ns`, and frees. */
void processes_close(struct processes *processes, uint64_t end_ns);
