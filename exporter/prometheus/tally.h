/* An output that keeps running sums and latest values, for each GPU and each cgroup. */
#pragma once

#include "base/clock.h"
#include "exporter/prometheus/page.h"
#include "exporter/session.h"

#define TALLY_GRACE_NS NS_PER_S /* on top of a period, before a stream counts as late */

/* Starts zeroed but for `output.ops`, which is &tally_ops. Its close() only frees the tables. */
struct tally {
	struct output output;
	struct tally_stream *streams; /* by position */
	size_t stream_count;
	int error;
};

extern const struct output_ops tally_ops;

/* Whether the sampler is delivering every stream on time. */
bool tally_is_up(const struct tally *tally, const struct session *session);

/* Whether samples have come since tally_describe(), from every stream that is not late. */
bool tally_has_new_period(const struct tally *tally, const struct session *session);

/* Adds every series, leaving out the values of a stream that is late or in a gap. */
void tally_describe(struct tally *tally, const struct session *session, struct page *page);
