/* Which fields a user asked for, and the streams that carry them. */
#pragma once

#include "exporter/output.h"

#define SELECTION_DEFAULT "default" /* the word for the fields marked by_default */
#define SELECTION_ALL_FEEDS ((1U << GPURING_FEED_COUNT) - 1)
#define SELECTION_STATE_BYTES 64

struct selection_pattern {
	char *glob;  /* NULL for an id */
	uint32_t id; /* a Perfetto counter id */
	bool listed; /* the glob matches a field that some GPU lists */
	bool used;   /* it put a field in some stream */
};

/* Starts zeroed. A glob reaches the cores feed only if it holds a '.'. */
struct selection {
	struct selection_pattern *patterns;
	size_t pattern_count;
	uint32_t opt_in_feeds; /* a bit for each feed that SELECTION_DEFAULT leaves off */
};

/* Adds each glob of "GLOB,...". Blanks around them are dropped. */
int selection_add_globs(struct selection *selection, const char *globs);
int selection_add_id(struct selection *selection, uint32_t id);
void selection_clear(struct selection *selection);

/* Sets `listed` on the patterns that match in this GPU. Call it for every GPU before any open. */
void selection_survey(struct selection *selection, const struct gpuring_gpu *gpu);

/*
 * Fills in a stream whose `gpu` and `feed` are set: a reader, not yet started, with the selected
 * fields and, with `needs_inputs`, their metrics' inputs. On an extensible feed, a name in capitals
 * that is not `listed` is added as a countable. SELECTION_DEFAULT takes nothing from an intrusive
 * feed. Returns the number selected; unless that is positive, there is nothing to close.
 */
int selection_open_stream(struct selection *selection, bool needs_inputs, struct stream *stream);
void selection_close_stream(struct stream *stream);

/* "counters", "cores", "device" or "processes". */
const char *selection_feed_name(enum gpuring_feed feed);

/* Copies the name of a state field's value; false if it has none. */
bool selection_name_state(const struct gpuring_field *field, double value,
			  char name[SELECTION_STATE_BYTES]);
