/* Turns the lines of format 1 back into GPUs, samples and events. Failures are logged. */
#pragma once

#include "cli/recording/line.h"
#include "cli/summary/summary.h"

struct decoder {
	const char *name;
	uint64_t line_number;
	struct line *line;
	struct summary *summary;
	bool has_header;
	bool has_data;
	bool noted_hole;
	bool noted_type;
	bool failed;
	double values[SERIES_MAX_FIELDS];
};

struct decoder *decoder_open(const char *name);
void decoder_close(struct decoder *decoder);

/* Takes what `line` holds now. */
bool decoder_take(struct decoder *decoder);

/* Settles the summary and hands it over; NULL if there was nothing in the recording. */
struct summary *decoder_finish(struct decoder *decoder);

/* Logs the first failure with its line, and returns false. */
[[gnu::format(printf, 2, 3)]]
bool decoder_fail(struct decoder *decoder, const char *format, ...);

/* These fail the decoder for a member of the wrong type, and then return a harmless value. */
const char *decoder_get_text(struct decoder *decoder, const struct members *members,
			     const char *key);
bool decoder_get_bool(struct decoder *decoder, const struct members *members, const char *key);
enum gpuring_feed decoder_get_feed(struct decoder *decoder, const struct members *members);
uint64_t decoder_get_whole(struct decoder *decoder, const char *key, uint64_t limit, bool required);

/* Returns the new field's position, or -1. If `kind` is "", it follows from the name. */
int decoder_add_field(struct decoder *decoder, struct series *series, struct gpuring_field *field,
		      const char *kind, bool hidden);

bool decode_gpu(struct decoder *decoder);
bool decode_sample(struct decoder *decoder, enum gpuring_sample_type type);
bool decode_event(struct decoder *decoder, enum event_kind kind);
