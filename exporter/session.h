/* Reads the chosen fields of a sampler's GPUs into an output. Failures are logged here. */
#pragma once

#include "exporter/output.h"

/* A wake_ns for recording to a file, which with the sink's own delay lags by under a second. */
#define SESSION_FILE_WAKE_NS UINT64_C(500'000'000)

struct session;

struct session_options {
	const char *socket;    /* NULL for the default */
	const char *counters;  /* "GLOB,...", or NULL for the default selection */
	uint32_t feeds;	       /* a bit for each feed that may be used; 0 for all */
	uint32_t opt_in_feeds; /* of those, the ones that the default selection leaves off */
	uint64_t period_ns;
	uint64_t wake_ns;  /* 0 for GPURING_WAKE_DEFAULT */
	uint64_t last_ns;  /* not 0: read this much history, and no counters */
	bool needs_inputs; /* the streams also carry the inputs of their metrics */
	bool patient;	   /* the caller tries again: no sampler or no GPU is a silent -EAGAIN */
};

/*
 * Lists the GPUs, selects the fields and waits until each stream has its baseline or a gap, so
 * that a wrong name or socket fails before any file is made. -EINVAL means wrong usage.
 */
int session_open(const struct session_options *options, struct session **result);

/* Begins each stream in the output, which stays the caller's to close, before session_close(). */
void session_set_output(struct session *session, struct output *output);

/* The session takes over the source, even if this fails. */
int session_add_events(struct session *session, struct event_source *source);

/* Readable when session_pump() has work. */
int session_get_fd(const struct session *session);

/* Moves all that is ready into the output. Never blocks. Returns the output's failure. */
int session_pump(struct session *session);

/* Whether the sampler served the stream when it was last read. */
bool session_is_attached(const struct session *session, const struct stream *stream);

/* Asks the sampler whether it has gained a GPU or fields since the session began. */
bool session_is_outdated(const struct session *session, const char *socket);

/* Takes a last sample now, and moves everything that is left. */
int session_finish(struct session *session);

void session_close(struct session *session);
