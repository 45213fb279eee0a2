/* Turns one queue's tracepoints, in the order they ran, into instants and slices. */
#pragma once

#include "trace/process.h"

#define TRACK_MAX_DEPTH 64

/* A tracepoint that the GPU has passed. */
struct passage {
	const struct gpuring_tracepoint *tracepoint;
	struct record_piece values;
	uint64_t ts_ns; /* 0 if unknown: it then only takes its partner with it */
	uint32_t submission_id;
};

struct track {
	uint64_t name_words[RECORD_WORDS(GPURING_TRACE_NAME_BYTES)];
	struct record_piece name;
	struct record instant; /* kept, since most of it never changes */
	struct open_slice {
		struct passage begin;
		void *own_values;
	} open[TRACK_MAX_DEPTH];
	size_t depth;
	uint64_t unpaired;
};

void track_set_name(struct track *track, const char *name);

static inline struct record_group passage_group(const struct passage *passage)
{
	return (struct record_group){
		{ passage->tracepoint->names, passage->tracepoint->names_words }, passage->values
	};
}

/* The values must last until track_end_submission(). */
void track_begin_slice(struct track *track, const struct passage *begin);
void track_end_slice(struct track *track, const struct passage *end);

static inline void track_add_instant(struct track *track, const struct passage *passage)
{
	struct record *record = &track->instant;

	record->head.ts_ns = passage->ts_ns;
	record->head.submission_id = passage->submission_id;
	record->groups[0] = passage_group(passage);
	record->formatter = passage->tracepoint->formatter;
	process_emit(record);
}

static inline void track_add(struct track *track, const struct passage *passage)
{
	if (passage->tracepoint->begin)
		track_end_slice(track, passage);
	else if (passage->tracepoint->flags & GPURING_BEGINS_)
		track_begin_slice(track, passage);
	else if (passage->ts_ns)
		track_add_instant(track, passage);
}

void track_end_submission(struct track *track);

/* Forgets the open slices, and returns how many there were. */
size_t track_clear(struct track *track);
