#include "cli/progress.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/duration.h"
#include "base/log.h"
#include "cli/quantity.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define TO_RIGHT_EDGE "\033[999C"
#define MOVE_LEFT "\033[%dD"
#define CLEAR_TO_END "\033[K"

static struct progress *progress_of(struct output *output)
{
	return CONTAINER_OF(output, struct progress, output);
}

static void on_begin(struct output *output, const struct stream *stream)
{
	struct progress *progress = progress_of(output);

	progress->simulated |= stream->gpu->simulated;
	progress->inner->ops->begin(progress->inner, stream);
}

static void on_sample(struct output *output, const struct stream *stream,
		      const struct gpuring_sample *sample)
{
	struct progress *progress = progress_of(output);

	progress->samples += sample->type == GPURING_SAMPLE_VALUES;
	progress->first_ns = MIN(progress->first_ns, sample->ts_ns - sample->dur_ns);
	progress->last_ns = MAX(progress->last_ns, sample->ts_ns);
	if (sample->unmeasured_ns && !sample->owner &&
	    stream->position < ARRAY_SIZE(progress->unmeasured_ns)) {
		progress->unmeasured_ns[stream->position] += sample->unmeasured_ns;
		progress->cause = sample->cause;
	}
	progress->inner->ops->sample(progress->inner, stream, sample);
}

static void on_event(struct output *output, const struct event *event)
{
	struct progress *progress = progress_of(output);

	if (event->kind == EVENT_FRAME)
		progress->frames++;
	else if (event->kind == EVENT_LOSS)
		progress->losses++;
	else
		progress->events++;
	if (progress->inner->ops->event)
		progress->inner->ops->event(progress->inner, event);
}

static int on_flush(struct output *output)
{
	struct output *inner = progress_of(output)->inner;

	return inner->ops->flush(inner);
}

static int on_close(struct output *output)
{
	struct progress *progress = progress_of(output);

	if (progress->shown)
		fputs(CLEAR_TO_END, stderr);
	return progress->inner->ops->close(progress->inner);
}

void progress_init(struct progress *progress, struct output *inner)
{
	static const struct output_ops ops = { .begin = on_begin,
					       .sample = on_sample,
					       .event = on_event,
					       .flush = on_flush,
					       .close = on_close };

	*progress = (struct progress){ .output = { &ops, inner->sink },
				       .inner = inner,
				       .first_ns = UINT64_MAX };
}

struct tally_text {
	char text[160];
};

static void append_count(struct tally_text *tally, uint64_t count, const char *noun)
{
	size_t used = strlen(tally->text);

	if (count || !used)
		snprintf(tally->text + used, sizeof(tally->text) - used, "%s%s %s%s",
			 used ? ", " : "", quantity_exact((double)count, "").number, noun,
			 count == 1 ? "" : "s");
}

static struct tally_text format_counts(const struct progress *progress)
{
	struct tally_text tally = { "" };

	append_count(&tally, progress->samples, "sample");
	append_count(&tally, progress->frames, "frame");
	append_count(&tally, progress->events, "event");
	return tally;
}

void progress_show(struct progress *progress, uint64_t elapsed_ns, bool aside)
{
	char line[256];

	if (tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;

	int length = snprintf(line, sizeof(line), "[recording%s: %.1f s, %s]",
			      progress->simulated ? " a simulation" : "",
			      (double)elapsed_ns / (double)NS_PER_S, format_counts(progress).text);
	if (aside)
		fprintf(stderr, SAVE_CURSOR TO_RIGHT_EDGE MOVE_LEFT "%s" RESTORE_CURSOR, length,
			line);
	else
		fprintf(stderr, "%s Ctrl-C stops" CLEAR_TO_END "\r", line);
	progress->shown = true;
}

void progress_sum_up(const struct progress *progress, const char *path)
{
	struct stat file;
	char size[80] = "";
	uint64_t unmeasured_ns = 0;
	uint64_t span_ns = progress->last_ns ? progress->last_ns - progress->first_ns : 0;

	for (size_t i = 0; i < ARRAY_SIZE(progress->unmeasured_ns); i++)
		unmeasured_ns = MAX(unmeasured_ns, progress->unmeasured_ns[i]);
	if (unmeasured_ns)
		log_info("%s went unmeasured (last cause: %s), and is marked as a gap",
			 duration_format(unmeasured_ns).text, gpuring_cause_name(progress->cause));
	if (progress->losses)
		log_info("events were lost in %" PRIu64 " place%s, which the recording marks",
			 progress->losses, progress->losses == 1 ? "" : "s");
	if (strcmp(path, "-") == 0)
		path = "standard output";
	else if (!stat(path, &file) && S_ISREG(file.st_mode))
		snprintf(size, sizeof(size), ", %s",
			 quantity_scaled((double)file.st_size, "bytes").text);
	log_info("saved %s%s to %s (%s%s)", duration_format(span_ns).text,
		 progress->simulated ? " of a simulated GPU" : "", path,
		 format_counts(progress).text, size);
}
