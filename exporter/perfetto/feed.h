/* Everything that one stream puts in a trace: its values, its gaps and how it was sampled. */
#pragma once

#include "exporter/perfetto/tracks.h"

struct feed;

/* The GPU's model, and whether it is simulated. */
struct label feed_label_gpu(const struct gpuring_gpu *gpu);

/* Returns NULL if memory runs out. */
struct feed *feed_open(struct sequence *sequence, const struct stream *stream);
void feed_add(struct feed *feed, const struct gpuring_sample *sample);
void feed_flush(struct feed *feed);

/* After sequence_clear(): repeats all that a reader needs in order to start here. */
void feed_describe(struct feed *feed);
void feed_repeat_zeros(struct feed *feed);

void feed_close(struct feed *feed);
