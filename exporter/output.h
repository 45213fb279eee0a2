/* The one interface behind which every format, and every summary, takes its data. */
#pragma once

#include "exporter/event.h"
#include "ring/gpuring.h"

/* One feed of one GPU, as a session reads it. It outlives the output's last call. */
struct stream {
	size_t position; /* among the session's streams, from 0: for an output's own tables */
	const struct gpuring_gpu *gpu;
	enum gpuring_feed feed;
	struct gpuring_reader *reader;
	/* In the order of a sample's values: those selected, then their metrics' other inputs. */
	const struct gpuring_field **fields;
	size_t selected_count;
	size_t field_count;
	uint64_t period_ns;   /* as granted */
	uint64_t baseline_ns; /* where its first interval begins */
};

struct output;

/* Only flush() and close() report failure; the other calls remember theirs until then. */
struct output_ops {
	/* Once for each stream, before its first sample. */
	void (*begin)(struct output *output, const struct stream *stream);
	void (*sample)(struct output *output, const struct stream *stream,
		       const struct gpuring_sample *sample);
	void (*event)(struct output *output, const struct event *event); /* may be NULL */
	/* After each batch. Never waits for storage. */
	int (*flush)(struct output *output);
	/* Completes the output and frees it. */
	int (*close)(struct output *output);
};

struct sink;

/* The first member of each output's own struct. */
struct output {
	const struct output_ops *ops;
	struct sink *sink; /* if it has one: a session holds samples back while that is full */
};

/* Each takes over its sink, and returns NULL if memory runs out. */
struct output *json_output_open(struct sink *sink);
struct output *perfetto_output_open(struct sink *sink, bool deflate);
