/* How a ring describes its own fields: written by the sampler, read by clients. */
#pragma once

#include "ring/gpuring.h"
#include "ring/layout.h"
#include "ring/ring.h"

/* Whether a field of this kind has a word in each record. */
static inline bool kind_has_column(enum gpuring_kind kind)
{
	return kind != GPURING_KIND_METRIC && kind != GPURING_KIND_CONSTANT;
}

static inline uint32_t first_column_word(enum gpuring_feed feed)
{
	return RECORD_HEAD_WORDS + (feed == GPURING_FEED_PROCESSES ? RECORD_OWNER_WORDS : 0);
}

/* Returns the size of a new description, to be released with free(). */
int description_build(enum gpuring_feed feed, const struct gpuring_feed_info *info,
		      const struct gpuring_field *fields, struct feed_layout **layout);

/* Maps a feed's ring, after which the calls below are safe. -EPROTO if it is malformed. */
int description_map(struct ring *ring, enum gpuring_feed feed, int fd);

/* The texts point into the mapping. */
struct gpuring_feed_info description_get_info(const struct ring *ring);
struct gpuring_field description_get_field(const struct ring *ring, size_t position);

/* The field of that name, or NULL. */
const struct field_layout *description_find(const struct ring *ring, const char *name);
