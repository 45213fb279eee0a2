#include "cli/summary/output.h"

#include "base/array.h"

#include <errno.h>

static struct summary *summary_of(struct output *output)
{
	return CONTAINER_OF(output, struct summary_output, output)->summary;
}

static void on_begin(struct output *output, const struct stream *stream)
{
	struct summary *summary = summary_of(output);
	struct summary_gpu *gpu = summary_add_gpu(summary, stream->gpu);

	summary->out_of_memory |= !gpu;
	for (size_t i = 0; !summary->out_of_memory && i < stream->field_count; i++) {
		const struct gpuring_field *field = stream->fields[i];
		bool hidden = i >= stream->selected_count || field->kind == GPURING_KIND_CONSTANT;

		summary->out_of_memory =
			series_add_field(&gpu->feeds[stream->feed], field, hidden) < 0;
	}
	if (summary->out_of_memory)
		return;
	if (stream->feed == GPURING_FEED_PROCESSES)
		gpu->processes_baseline_ns = stream->baseline_ns;
	summary_begin_feed(summary, gpu, stream->feed);
}

static void on_sample(struct output *output, const struct stream *stream,
		      const struct gpuring_sample *sample)
{
	struct summary *summary = summary_of(output);

	if (!summary->out_of_memory)
		summary_add_sample(summary, summary_find_gpu(summary, stream->gpu->index),
				   stream->feed, sample, gpuring_cause_name(sample->cause));
}

static void on_event(struct output *output, const struct event *event)
{
	summary_add_event(summary_of(output), event);
}

static int on_flush(struct output *output)
{
	return summary_of(output)->out_of_memory ? -ENOMEM : 0;
}

static int on_close(struct output *output)
{
	return summary_settle(summary_of(output));
}

void summary_output_init(struct summary_output *output, struct summary *summary)
{
	static const struct output_ops ops = { .begin = on_begin,
					       .sample = on_sample,
					       .event = on_event,
					       .flush = on_flush,
					       .close = on_close };

	*output = (struct summary_output){ .output.ops = &ops, .summary = summary };
}
