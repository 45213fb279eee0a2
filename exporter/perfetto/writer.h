/* Turns samples and events into Perfetto's trace packets, for a file or for traced. */
#pragma once

#include "exporter/output.h"

struct packet_target {
	/* Takes one whole TracePacket, and remembers its own failures. */
	void (*write)(struct packet_target *target, const uint8_t *packet, size_t bytes);
	uint32_t sequence_id; /* not 0, and different for each writer of a trace */
	bool live;	      /* traced, whose buffer may overwrite the start of the trace */
	bool joined_late;     /* the trace was running already, perhaps with an earlier exporter */
	bool leaves_early;    /* the trace goes on after this writer */
};

struct perfetto_writer;

/* Returns NULL if memory runs out. The target must outlive the writer. */
struct perfetto_writer *perfetto_writer_open(struct packet_target *target);

/* Names a GPU in the trace, as beginning one of its streams does. Lower indexes go first. */
void perfetto_writer_name_gpu(struct perfetto_writer *writer, const struct gpuring_gpu *gpu);

/* As in struct output_ops. */
void perfetto_writer_begin(struct perfetto_writer *writer, const struct stream *stream);
void perfetto_writer_sample(struct perfetto_writer *writer, const struct stream *stream,
			    const struct gpuring_sample *sample);
void perfetto_writer_event(struct perfetto_writer *writer, const struct event *event);

/* Writes what is held back: each stream's latest sample, and any gap that is still open. */
void perfetto_writer_flush(struct perfetto_writer *writer);

/* Makes the trace readable from here on without what came before, counters at zero included. */
void perfetto_writer_restart(struct perfetto_writer *writer);

/* Repeats the names, if enough has been written or enough time has passed since they last were. */
void perfetto_writer_refresh(struct perfetto_writer *writer, uint64_t now_ns);

/* Ends every track and frees the writer. Returns -ENOMEM if anything was lost. */
int perfetto_writer_close(struct perfetto_writer *writer);
