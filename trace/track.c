#include "trace/track.h"

#include "base/array.h"

#include <stdlib.h>

void track_set_name(struct track *track, const char *name)
{
	track->name.data = track->name_words;
	track->name.words = record_put_text(track->name_words, name, sizeof(track->name_words));
	track->instant = (struct record){ .head.kind = EVENT_INSTANT, .track = track->name };
}

static void remove_open(struct track *track, size_t position)
{
	if (track->open[position].own_values)
		free(track->open[position].own_values);
	for (track->depth--; position < track->depth; position++)
		track->open[position] = track->open[position + 1];
}

void track_begin_slice(struct track *track, const struct passage *begin)
{
	if (track->depth == TRACK_MAX_DEPTH) {
		remove_open(track, 0);
		track->unpaired++;
	}
	track->open[track->depth++] = (struct open_slice){ *begin, nullptr };
}

static void emit_slice(const struct track *track, const struct passage *begin,
		       const struct passage *end)
{
	/* The top of the pipe can reach an end before the end of the pipe reaches its begin. */
	uint64_t end_ns = MAX(begin->ts_ns, end->ts_ns);
	gpuring_trace_formatter *formatter = end->tracepoint->formatter;
	static const struct record_group no_group;

	process_emit(&(struct record){
		.head = { end_ns, end_ns - begin->ts_ns, begin->submission_id, EVENT_SLICE },
		.track = track->name,
		.groups = { passage_group(begin),
			    end->values.words ? passage_group(end) : no_group },
		.formatter = formatter ? formatter : begin->tracepoint->formatter,
	});
}

void track_end_slice(struct track *track, const struct passage *end)
{
	for (size_t i = track->depth; i-- > 0;) {
		const struct passage *begin = &track->open[i].begin;

		if (begin->tracepoint != end->tracepoint->begin)
			continue;
		if (begin->ts_ns && end->ts_ns)
			emit_slice(track, begin, end);
		remove_open(track, i);
		return;
	}
	track->unpaired++;
}

void track_end_submission(struct track *track)
{
	for (size_t i = track->depth; i-- > 0;) {
		struct open_slice *slice = &track->open[i];
		size_t bytes = slice->begin.values.words * sizeof(uint64_t);

		if (slice->own_values || !bytes)
			continue;
		slice->own_values = malloc(bytes);
		if (slice->own_values) {
			slice->begin.values.data =
				memcpy(slice->own_values, slice->begin.values.data, bytes);
		} else {
			remove_open(track, i);
		}
	}
	process_emit_loss(track->name, LOSS("unpaired"), track->unpaired);
	track->unpaired = 0;
}

size_t track_clear(struct track *track)
{
	size_t count = track->depth;

	while (track->depth)
		remove_open(track, track->depth - 1);
	return count;
}
