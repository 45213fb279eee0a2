#include "exporter/traced/request.h"

#include "base/array.h"
#include "base/log.h"
#include "exporter/perfetto/descriptor.h"
#include "exporter/selection.h"
#include "exporter/traced/sources.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_PERIOD_NS NS_PER_MS /* as pps-producer's */
#define NO_SUCH_ID UINT32_MAX
#define UNKNOWN_LIST_BYTES 200

static bool wants_everything(const struct source_config *config)
{
	return !config->counter_ids.bytes && !config->counter_names.bytes;
}

/* The ids come first, in the config's order. */
static int build_selection(const struct source_config *config, struct selection *selection)
{
	const struct buffer *names = &config->counter_names;
	char *globs = names->bytes ? strndup((const char *)names->data, names->bytes)
				   : strdup(wants_everything(config) ? "*" : "");
	int error = globs ? 0 : -ENOMEM;

	for (size_t i = 0; !error && i < numbers_count(&config->counter_ids); i++)
		error = selection_add_id(selection, NO_SUCH_ID);
	if (!error)
		error = selection_add_globs(selection, globs);
	free(globs);
	return error;
}

/* A plain id means that counter on every GPU, as it does to pps-producer; a higher one, on one. */
static void aim_ids(const struct source_config *config, const struct gpuring_gpu *gpu,
		    struct selection *selection)
{
	for (size_t i = 0; i < numbers_count(&config->counter_ids); i++) {
		uint64_t id = numbers_get(&config->counter_ids, i);
		uint64_t owner = id / DESCRIPTOR_IDS_PER_GPU;

		selection->patterns[i].id = !owner || owner == gpu->index
						    ? (uint32_t)(id % DESCRIPTOR_IDS_PER_GPU)
						    : NO_SUCH_ID;
	}
}

static bool carries(const struct stream *stream, const char *name)
{
	for (size_t i = 0; i < stream->selected_count; i++)
		if (strcmp(stream->fields[i]->name, name) == 0)
			return true;
	return false;
}

static bool is_in_trace(const struct instance *instance, const struct stream *stream,
			const char *name)
{
	for (const struct instance *other = instance->host->instances; other; other = other->next) {
		if (other == instance || other->config.session_id != instance->config.session_id)
			continue;
		for (const struct tap *tap = other->taps; tap; tap = tap->next)
			if (tap->stream.gpu->index == stream->gpu->index &&
			    tap->stream.feed == stream->feed && carries(&tap->stream, name))
				return true;
	}
	return false;
}

/*
 * A config may name one counter through two sources, and two series would garble its track.
 * Returns whether any track is left.
 */
static bool leave_out_repeats(const struct instance *instance, struct stream *stream)
{
	static const struct gpuring_field no_track = { .name = "", .kind = GPURING_KIND_CONSTANT };
	bool any_left = false;

	for (size_t i = 0; i < stream->selected_count; i++) {
		if (is_in_trace(instance, stream, stream->fields[i]->name))
			stream->fields[i] = &no_track;
		any_left |= descriptor_has_track(stream->fields[i]);
	}
	return any_left;
}

/* Returns 1 if the stream was started, 0 if nothing is wanted of it, or a negative errno. */
static int start_stream(struct instance *instance, struct selection *selection, struct tap *tap)
{
	uint64_t period_ns = instance->config.period_ns;

	aim_ids(&instance->config, tap->stream.gpu, selection);

	int count = selection_open_stream(selection, false, &tap->stream);
	if (count <= 0)
		return count;

	bool wanted = leave_out_repeats(instance, &tap->stream);
	period_ns = period_ns ? MIN(period_ns, TAP_MAX_PERIOD_NS) : DEFAULT_PERIOD_NS;
	int error = wanted ? tap_start(tap, period_ns, instance->host->epoll_fd) : 0;
	if (error || !wanted)
		selection_close_stream(&tap->stream);
	return error ? error : wanted;
}

static void log_failure(const struct instance *instance, int error)
{
	if (error < 0)
		log_error("%s: cannot record: %s", instance->config.name,
			  error == -E2BIG ? "counter_names has too many countables; name 16 at most"
					  : strerror(-error));
}

static void add_tap(struct instance *instance, struct selection *selection,
		    const struct gpuring_gpu *gpu, enum gpuring_feed feed)
{
	struct tap *tap = calloc(1, sizeof(*tap));
	int result = -ENOMEM;

	if (tap) {
		tap->stream.position = instance->taps ? instance->taps->stream.position + 1 : 0;
		tap->stream.gpu = gpu;
		tap->stream.feed = feed;
		tap->writer = instance->writer;
		tap->chunks = &instance->chunks;
		tap->next = instance->taps;
		result = start_stream(instance, selection, tap);
	}
	log_failure(instance, result);
	if (result > 0)
		instance->taps = tap;
	else
		free(tap);
}

static void log_unknown(const struct source_config *config, const struct selection *selection)
{
	char list[UNKNOWN_LIST_BYTES];
	size_t length = 0;

	for (size_t i = 0; i < selection->pattern_count && length < sizeof(list); i++) {
		const struct selection_pattern *pattern = &selection->patterns[i];
		size_t room = sizeof(list) - length;

		if (pattern->used)
			continue;
		if (pattern->glob)
			length += (size_t)snprintf(list + length, room, " %s", pattern->glob);
		else
			length += (size_t)snprintf(list + length, room, " %" PRIu64,
						   numbers_get(&config->counter_ids, i));
	}
	if (length)
		log_error("%s: skipped unknown counters:%s%s; 'gpuring list' shows those there are",
			  config->name, list, length < sizeof(list) ? "" : "...");
}

static void add_taps(struct instance *instance, struct selection *selection)
{
	const struct source_config *config = &instance->config;
	uint32_t feeds = wants_everything(config) ? SOURCE_OFFERED_FEEDS : SELECTION_ALL_FEEDS;
	const struct gpuring_gpu *gpu;

	for (size_t i = 0; (gpu = gpuring_list_get_gpu(instance->gpus->list, i)); i++) {
		perfetto_writer_name_gpu(instance->writer, gpu);
		if (source_serves(config->name, gpu))
			selection_survey(selection, gpu);
	}
	for (size_t i = 0; (gpu = gpuring_list_get_gpu(instance->gpus->list, i)); i++)
		for (enum gpuring_feed feed = 0; feed < GPURING_FEED_COUNT; feed++)
			if (feeds & 1U << feed && source_serves(config->name, gpu))
				add_tap(instance, selection, gpu, feed);
	log_unknown(config, selection);
}

void request_open_taps(struct instance *instance)
{
	struct selection selection = {};
	int error = build_selection(&instance->config, &selection);

	log_failure(instance, error);
	if (!error)
		add_taps(instance, &selection);
	selection_clear(&selection);
}

void request_retry_refused(struct instance *instance, struct tap *tap)
{
	if (tap->begun || (tap->refusal != -ENOENT && tap->refusal != -ENOSPC))
		return;

	struct selection selection = {};
	struct tap refused = *tap;
	int result = build_selection(&instance->config, &selection);

	/* Only a name that is not listed is taken for a countable. */
	for (size_t i = 0; i < selection.pattern_count; i++)
		selection.patterns[i].listed = true;
	tap->refusal = 0;
	tap->late = !instance->starting;
	if (!result)
		result = start_stream(instance, &selection, tap);
	selection_clear(&selection);
	if (result > 0) {
		selection_close_stream(&refused.stream);
		return;
	}
	/* It wanted nothing else, so it keeps asking for them. */
	*tap = refused;
}

void request_close_taps(struct instance *instance)
{
	while (instance->taps) {
		struct tap *tap = instance->taps;

		instance->taps = tap->next;
		selection_close_stream(&tap->stream);
		free(tap);
	}
}
