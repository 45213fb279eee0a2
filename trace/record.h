/*
 * An event as 64-bit words. A record describes itself, so losing one never spoils another:
 *
 *     head, track, group [, group]
 *
 * A group is the event's name, then each argument's type letter and name, then an empty text, then
 * the values. Texts end with a zero, and each run of texts is padded to a whole word.
 */
#pragma once

#include "exporter/event.h"
#include "trace/gpuring-trace.h"

#include <string.h>

#define RECORD_WORDS(bytes) (((bytes) + sizeof(uint64_t) - 1) / sizeof(uint64_t))
#define RECORD_STRING_BYTES 256
#define RECORD_MAX_WORDS 720 /* above the longest names with the longest strings */
#define RECORD_MAX_GROUPS 2

struct record_head {
	uint64_t ts_ns;
	uint64_t dur_ns;
	uint32_t submission_id;
	enum event_kind kind;
};

struct record_piece {
	const void *data; /* need not be aligned */
	size_t words;
};

/* A group's texts from a literal such as "frame\0" "ucpu_ns\0". */
#define RECORD_TEXT(literal)                                                                       \
	((struct record_piece){ literal "\0\0\0\0\0\0\0", RECORD_WORDS(sizeof(literal)) })

struct record_group {
	struct record_piece names;
	struct record_piece values;
};

/* A record on its way out, as pieces that stay where they are. */
struct record {
	struct record_head head;
	struct record_piece track;
	struct record_group groups[RECORD_MAX_GROUPS]; /* the second may be empty */
	gpuring_trace_formatter *formatter;
};

/* Writes at most `max_bytes` with the zero, never half a character. Returns the words used. */
size_t record_put_text(uint64_t *words, const char *text, size_t max_bytes);

/* Joins the pieces in RECORD_MAX_WORDS. Returns the words used. */
size_t record_join(const struct record *record, uint64_t *words);

/*
 * Fills in all of `event` but its process and thread, pointing into `words` and into
 * GPURING_TRACE_MAX_ARGUMENTS `arguments`. Takes any words at all; false if they are no record.
 */
bool record_decode(const uint64_t *words, size_t count, struct event *event,
		   struct event_argument *arguments);
