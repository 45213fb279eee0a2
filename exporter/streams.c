#include "exporter/streams.h"

#include "base/duration.h"
#include "base/log.h"
#include "config/nearest.h"
#include "exporter/selection.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOTES_BYTES 900
#define GLANCE_TIMEOUT_MS 500

/* The job of one call to streams_open(). */
struct request {
	const struct session_options *options;
	struct selection selection;
	const struct gpuring_list *list;
	size_t feed_count; /* over all GPUs */
};

/* Counts through the feeds of all GPUs. Returns NULL for a feed that the options rule out. */
static const struct gpuring_feed_info *feed_at(const struct request *request, size_t position,
					       struct stream *stream)
{
	const struct session_options *options = request->options;
	uint32_t feeds = options->feeds ? options->feeds : SELECTION_ALL_FEEDS;

	if (options->last_ns)
		feeds &= 1U << GPURING_FEED_DEVICE | 1U << GPURING_FEED_PROCESSES;
	stream->gpu = gpuring_list_get_gpu(request->list, position / GPURING_FEED_COUNT);
	stream->feed = (enum gpuring_feed)(position % GPURING_FEED_COUNT);
	return feeds >> stream->feed & 1 ? gpuring_gpu_get_feed(stream->gpu, stream->feed)
					 : nullptr;
}

const char *streams_explain_error(int error)
{
	switch (error) {
	case 0:
		return "the sampler has found no GPU; 'gpuring doctor' says why";
	case -ENOENT:
	case -ECONNREFUSED:
		return "no sampler listens here; start one with 'sudo systemctl start "
		       "gpuring-sampler.socket', or name its socket with --socket";
	case -EACCES:
		return "permission denied; join the sampler's group with "
		       "'sudo usermod -aG gpuring $USER' and log in again";
	case -ETIMEDOUT:
		return "the sampler does not answer; restart it";
	case -EUSERS:
		return "the sampler has too many clients; stop one and try again";
	case -EPROTO:
	case -EPROTOTYPE:
		return "this is not a sampler of this version; "
		       "check --socket, or restart the sampler";
	case -ENAMETOOLONG:
		return "too long for a socket's path; the limit is 107 bytes";
	default:
		return strerror(-error);
	}
}

static int list_gpus(struct streams *streams, const struct session_options *options)
{
	int count = gpuring_list_open(options->socket, STREAMS_TIMEOUT_MS, &streams->list);

	if (count > 0)
		return count;
	if (options->patient && (!count || count == -ENOENT || count == -ECONNREFUSED ||
				 count == -ETIMEDOUT || count == -EUSERS))
		return -EAGAIN;
	log_error("%s: %s", gpuring_socket_path(options->socket), streams_explain_error(count));
	return count ? count : -ENODEV;
}

/* Why feeds are absent or left out, each as "; GPU 0 counters: its note". */
static void gather_notes(const struct request *request, char notes[NOTES_BYTES])
{
	notes[0] = '\0';
	for (size_t i = 0; i < request->feed_count; i++) {
		struct stream at;
		const struct gpuring_feed_info *info = feed_at(request, i, &at);
		size_t used = strlen(notes);

		if (info && (!info->field_count || info->intrusive) &&
		    at.feed != GPURING_FEED_CORES && !strstr(notes, info->note))
			snprintf(notes + used, NOTES_BYTES - used, "; GPU %u %s: %s", at.gpu->index,
				 selection_feed_name(at.feed), info->note);
	}
}

static int refuse_glob(const struct request *request, const struct selection_pattern *pattern)
{
	struct nearest nearest = { .typed = pattern->glob };
	char notes[NOTES_BYTES];

	for (size_t i = 0; i < request->feed_count; i++) {
		const struct gpuring_field *field;
		struct stream at;

		if (feed_at(request, i, &at))
			for (size_t j = 0; (field = gpuring_gpu_get_field(at.gpu, at.feed, j)); j++)
				nearest_consider(&nearest, field->name);
	}
	gather_notes(request, notes);
	if (pattern->listed)
		log_error("--counters: '%s' cannot be had here, %s", pattern->glob,
			  request->options->last_ns ? "as the history keeps no hardware counters"
						    : "as this job leaves its feed off");
	else if (nearest.name)
		log_error("--counters: nothing matches '%s'; did you mean %s? "
			  "'gpuring list' shows all names%s",
			  pattern->glob, nearest.name, notes);
	else
		log_error("--counters: nothing matches '%s'; 'gpuring list' shows all names%s",
			  pattern->glob, notes);
	return -EINVAL;
}

static int check_selection(const struct request *request, const struct streams *streams)
{
	char notes[NOTES_BYTES];

	for (size_t i = 0; i < request->selection.pattern_count; i++) {
		const struct selection_pattern *pattern = &request->selection.patterns[i];
		bool general = strcmp(pattern->glob, SELECTION_DEFAULT) == 0 ||
			       strcmp(pattern->glob, "*") == 0;

		if (!pattern->used && !general)
			return refuse_glob(request, pattern);
	}
	if (streams->count)
		return 0;
	gather_notes(request, notes);
	log_error("there is nothing to record%s", notes);
	return -ENODEV;
}

static int select_streams(struct request *request, struct streams *streams)
{
	const char *globs = request->options->counters;
	int error = selection_add_globs(&request->selection, globs ? globs : SELECTION_DEFAULT);

	streams->items = calloc(request->feed_count, sizeof(*streams->items));
	streams->count = 0;
	if (error || !streams->items) {
		log_error("%s", strerror(ENOMEM));
		return -ENOMEM;
	}
	if (!request->selection.pattern_count) {
		log_error("--counters: the list is empty; "
			  "give names or globs, as in 'gpu_busy,L2_*'");
		return -EINVAL;
	}
	for (size_t i = 0; i < request->feed_count / GPURING_FEED_COUNT; i++)
		selection_survey(&request->selection, gpuring_list_get_gpu(request->list, i));
	for (size_t i = 0; i < request->feed_count; i++) {
		struct stream stream = { .position = streams->count };
		int count = feed_at(request, i, &stream)
				    ? selection_open_stream(&request->selection,
							    request->options->needs_inputs, &stream)
				    : 0;

		if (count < 0) {
			log_error("--counters: %s",
				  count == -E2BIG ? "more than 16 unlisted countables; name fewer"
						  : strerror(-count));
			return count == -E2BIG ? -EINVAL : count;
		}
		if (count)
			streams->items[streams->count++] = stream;
	}
	return check_selection(request, streams);
}

static bool is_streamed(const struct streams *streams, const struct stream *wanted)
{
	for (size_t i = 0; i < streams->count; i++)
		if (streams->items[i].gpu == wanted->gpu && streams->items[i].feed == wanted->feed)
			return true;
	return false;
}

static bool is_wanted_by_default(const struct selection *selection, enum gpuring_feed feed)
{
	for (size_t i = 0; i < selection->pattern_count; i++)
		if (strcmp(selection->patterns[i].glob, SELECTION_DEFAULT) == 0)
			return !(selection->opt_in_feeds >> feed & 1);
	return false;
}

/* What a user should know before trusting the values, or missing some. */
static void announce(const struct request *request, const struct streams *streams)
{
	for (size_t i = 0; i < request->feed_count; i++) {
		struct stream at;
		const struct gpuring_feed_info *info = feed_at(request, i, &at);

		if (at.feed == GPURING_FEED_COUNTERS && at.gpu->simulated)
			log_info("GPU %u (%s) is simulated: its values come from a model",
				 at.gpu->index, at.gpu->model);
		if (!info || at.feed == GPURING_FEED_CORES)
			continue;

		bool expected = is_wanted_by_default(&request->selection, at.feed);
		if (info->intrusive && is_streamed(streams, &at))
			log_info("GPU %u: reading its %s disturbs it: %s", at.gpu->index,
				 selection_feed_name(at.feed), info->note);
		else if (info->intrusive && expected)
			log_info("GPU %u: leaving out its %s, as reading them disturbs it; "
				 "ask for them with --counters '*'",
				 at.gpu->index, selection_feed_name(at.feed));
		else if (!info->field_count && expected)
			log_info("GPU %u: no %s feed: %s", at.gpu->index,
				 selection_feed_name(at.feed), info->note);
	}
}

static int start_stream(const struct stream *stream, const struct session_options *options)
{
	if (options->last_ns)
		gpuring_reader_rewind(stream->reader, options->last_ns);

	int error =
		gpuring_reader_start(stream->reader, options->period_ns,
				     options->wake_ns ? options->wake_ns : GPURING_WAKE_DEFAULT);
	if (error)
		log_error("cannot start reading: %s",
			  error == -EINVAL ? "give a period of at most 24h" : strerror(-error));
	return error;
}

static int await_stream(struct stream *stream, const struct session_options *options)
{
	int error = gpuring_reader_wait(stream->reader, STREAMS_TIMEOUT_MS);
	const char *message = gpuring_reader_get_message(stream->reader);

	stream->period_ns = gpuring_reader_get_period_ns(stream->reader);
	stream->baseline_ns = gpuring_reader_get_position_ns(stream->reader);
	if (options->patient && (error == -ENOTCONN || error == -ETIMEDOUT || error == -ENODEV))
		return -EAGAIN;
	if (error || message[0])
		log_error("GPU %u %s%s: %s", stream->gpu->index, selection_feed_name(stream->feed),
			  error ? "" : " start with a gap",
			  message[0] ? message : streams_explain_error(error));
	if (!error && stream->feed == GPURING_FEED_COUNTERS &&
	    stream->period_ns > options->period_ns)
		log_info("GPU %u: its counters come every %s, the shortest period that it has",
			 stream->gpu->index, duration_format(stream->period_ns).text);
	return error == -ENOENT || error == -ENOSPC ? -EINVAL : error;
}

int streams_open(struct streams *streams, const struct session_options *options)
{
	int gpu_count = list_gpus(streams, options);

	if (gpu_count < 0)
		return gpu_count;

	struct request request = { .options = options,
				   .selection.opt_in_feeds = options->opt_in_feeds,
				   .list = streams->list,
				   .feed_count = (size_t)gpu_count * GPURING_FEED_COUNT };
	int error = select_streams(&request, streams);
	for (size_t i = 0; !error && i < streams->count; i++)
		error = start_stream(&streams->items[i], options);
	for (size_t i = 0; !error && i < streams->count; i++)
		error = await_stream(&streams->items[i], options);
	if (!error)
		announce(&request, streams);
	selection_clear(&request.selection);
	return error;
}

static size_t count_fields(const struct gpuring_list *list)
{
	const struct gpuring_gpu *gpu;
	size_t count = 0;

	for (size_t i = 0; (gpu = gpuring_list_get_gpu(list, i)); i++)
		for (enum gpuring_feed feed = 0; feed < GPURING_FEED_COUNT; feed++)
			count += gpuring_gpu_get_feed(gpu, feed)->field_count;
	return count;
}

bool streams_are_outdated(const struct streams *streams, const char *socket)
{
	struct gpuring_list *list;
	bool outdated = gpuring_list_open(socket, GLANCE_TIMEOUT_MS, &list) > 0 &&
			count_fields(list) > count_fields(streams->list);

	gpuring_list_close(list);
	return outdated;
}

void streams_close(struct streams *streams)
{
	for (size_t i = 0; i < streams->count; i++)
		selection_close_stream(&streams->items[i]);
	free(streams->items);
	gpuring_list_close(streams->list);
}
