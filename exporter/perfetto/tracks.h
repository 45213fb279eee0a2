/* Tracks of slices and values, under a process, a thread or nothing. All texts may be untrusted. */
#pragma once

#include "exporter/perfetto/sequence.h"

#define TRACK_ROOT 0
#define LABEL_BYTES 256

/* A text as it goes into a trace: bounded, valid UTF-8, and without control characters. */
struct label {
	char text[LABEL_BYTES];
};

struct label label_from(const char *text);
[[gnu::format(printf, 1, 2)]]
struct label label_format(const char *format, ...);

struct slice {
	const char *name;
	uint64_t end_ns;
	uint64_t dur_ns; /* 0 for an instant */
	const struct event_argument *arguments;
	size_t argument_count;
};

/* Each describes a track if the reader needs that, and returns its id. */
uint64_t track_process(struct sequence *sequence, int32_t pid, const char *name);
uint64_t track_thread(struct sequence *sequence, int32_t pid, int32_t tid, const char *name);
/* `distinction` tells apart tracks that have one parent and one name. */
uint64_t track_child(struct sequence *sequence, uint64_t parent, const char *name,
		     uint64_t distinction);
uint64_t track_counter(struct sequence *sequence, uint64_t parent, const char *name,
		       const char *unit);

void track_write_slice(struct sequence *sequence, uint64_t track, const struct slice *slice);

/* The halves of a slice whose end is not known yet. An end with no slice open does nothing. */
void track_write_begin(struct sequence *sequence, uint64_t track, const char *name, uint64_t ts_ns);
void track_write_end(struct sequence *sequence, uint64_t track, uint64_t ts_ns);

/* Unlike a GPU counter's, this value holds from `ts_ns` onwards. */
void track_write_value(struct sequence *sequence, uint64_t track, uint64_t ts_ns, double value);

/* The viewer's own track of GPU memory: a process's, or with pid 0 the whole GPU's. */
void track_write_memory(struct sequence *sequence, const struct gpuring_gpu *gpu, int32_t pid,
			uint64_t ts_ns, double bytes);
