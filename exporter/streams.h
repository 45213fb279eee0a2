/* The opening of a session: from a socket and globs to started streams. */
#pragma once

#include "exporter/session.h"

/* How long a sampler may take over an answer. A Mali dump alone can block for a second. */
#define STREAMS_TIMEOUT_MS 5000

struct streams {
	struct gpuring_list *list;
	struct stream *items;
	size_t count;
};

/* As session_open(). Close the streams after a failure too. */
int streams_open(struct streams *streams, const struct session_options *options);
void streams_close(struct streams *streams);

/* The cause and the remedy, for what gpuring_list_open() returned when it gave no GPU. */
const char *streams_explain_error(int error);

/* As session_is_outdated(). */
bool streams_are_outdated(const struct streams *streams, const char *socket);
