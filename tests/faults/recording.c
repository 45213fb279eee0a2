#include "tests/faults/recording.h"

#include "exporter/prometheus/tally.h"
#include "exporter/sink.h"
#include "tests/faults/replay.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum format {
	JSON,
	PERFETTO,
	PROMETHEUS,
	FORMAT_COUNT
};

struct recording {
	struct output all; /* passes each call to the outputs */
	struct output *outputs[FORMAT_COUNT];
	char paths[PROMETHEUS][PATH_MAX];
	struct tally tally;
	struct session *session;
	struct audit *audit;
};

static struct recording *recording_of(struct output *output)
{
	return CONTAINER_OF(output, struct recording, all);
}

static void begin_all(struct output *output, const struct stream *stream)
{
	struct recording *recording = recording_of(output);

	recording->audit->sums.start_ns = recording->audit->sums.end_ns = stream->baseline_ns;
	for (size_t i = 0; i < FORMAT_COUNT; i++)
		recording->outputs[i]->ops->begin(recording->outputs[i], stream);
}

static void sample_all(struct output *output, const struct stream *stream,
		       const struct gpuring_sample *sample)
{
	struct recording *recording = recording_of(output);

	audit_sample(recording->audit, sample, sample->values[0]);
	for (size_t i = 0; i < FORMAT_COUNT; i++)
		recording->outputs[i]->ops->sample(recording->outputs[i], stream, sample);
}

static int flush_all(struct output *output)
{
	struct recording *recording = recording_of(output);

	for (size_t i = 0; i < FORMAT_COUNT; i++)
		assert_int_equal(recording->outputs[i]->ops->flush(recording->outputs[i]), 0);
	return 0;
}

static struct sink *open_sink(struct recording *recording, enum format format)
{
	static unsigned serial;
	char *path = recording->paths[format];
	struct sink *sink;

	snprintf(path, PATH_MAX, "%s/recording%u", world.folder, serial++);
	assert_int_equal(sink_open(path, false, &sink), 0);
	return sink;
}

struct recording *recording_open(struct audit *audit, uint64_t period_ns, uint64_t wake_ns)
{
	static const struct output_ops ops = { .begin = begin_all,
					       .sample = sample_all,
					       .flush = flush_all };
	const struct session_options options = { .socket = world.socket,
						 .counters = audit_field(audit->feed),
						 .feeds = 1U << audit->feed,
						 .period_ns = period_ns,
						 .wake_ns = wake_ns,
						 .patient = true };
	struct session *session;
	int error = session_open(&options, &session);

	if (error) {
		assert_int_equal(error, -EAGAIN);
		return nullptr;
	}

	struct recording *recording = malloc(sizeof(*recording));
	assert_non_null(recording);
	*recording = (struct recording){
		.all.ops = &ops, .tally.output.ops = &tally_ops, .session = session, .audit = audit
	};
	recording->outputs[JSON] = json_output_open(open_sink(recording, JSON));
	recording->outputs[PERFETTO] = perfetto_output_open(open_sink(recording, PERFETTO), false);
	recording->outputs[PROMETHEUS] = &recording->tally.output;
	session_set_output(session, &recording->all);
	return recording;
}

int recording_get_fd(const struct recording *recording)
{
	return session_get_fd(recording->session);
}

void recording_pump(struct recording *recording)
{
	assert_int_equal(session_pump(recording->session), 0);
}

static void check_page(struct recording *recording)
{
	const struct sums *expected = &recording->audit->sums;
	struct page page = {};
	char *text = nullptr;
	size_t bytes = 0;
	FILE *stream = open_memstream(&text, &bytes);

	tally_describe(&recording->tally, recording->session, &page);
	assert_int_equal(page_print(&page, stream), 0);
	fclose(stream);
	page_clear(&page);

	struct sums found = replay_page(text);
	assert_int_equal(found.measured_ns, expected->measured_ns);
	assert_int_equal(found.unmeasured_ns,
			 expected->end_ns - expected->start_ns - found.measured_ns);
	/* A feed that is down shows no values. */
	if (recording->audit->last_was_measured &&
	    tally_is_up(&recording->tally, recording->session))
		assert_int_equal(found.total, expected->total);
	free(text);
}

static void check_file(const struct sums *found, const struct sums *expected, bool has_times)
{
	if (has_times) {
		assert_int_equal(found->start_ns, expected->start_ns);
		assert_int_equal(found->end_ns, expected->end_ns);
		assert_int_equal(found->measured_ns, expected->measured_ns);
	}
	assert_int_equal(found->unmeasured_ns, expected->unmeasured_ns);
	assert_int_equal(found->total, expected->total);
}

void recording_close(struct recording *recording)
{
	const struct audit *audit = recording->audit;

	assert_int_equal(session_finish(recording->session), 0);
	check_page(recording);
	world.frozen = true;
	for (size_t i = 0; i < FORMAT_COUNT; i++)
		assert_int_equal(recording->outputs[i]->ops->close(recording->outputs[i]), 0);
	world.frozen = false;
	session_close(recording->session);

	struct sums json = replay_json(recording->paths[JSON], audit->feed);
	struct sums trace = replay_trace(recording->paths[PERFETTO]);
	check_file(&json, &audit->sums, true);
	check_file(&trace, &audit->sums, audit->feed != GPURING_FEED_PROCESSES);
	unlink(recording->paths[JSON]);
	unlink(recording->paths[PERFETTO]);
	free(recording);
}
