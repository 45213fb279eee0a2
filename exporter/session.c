#include "exporter/session.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "exporter/sink.h"
#include "exporter/streams.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

#define MAX_READY 16
#define SINK_TAG UINT32_MAX

/* Something to read: one of the streams, or a source of events. */
struct input {
	int fd;
	const struct stream *stream;
	struct event_source *source;
	bool away;
};

struct session {
	struct streams streams;
	struct input *inputs; /* the streams first, by position */
	size_t input_count;
	size_t away_count;
	struct output *output;
	int poll_fd;
	int error;
	bool paused;
	bool said_stalled;
};

static int watch(const struct session *session, int operation, int fd, uint32_t tag, bool on)
{
	struct epoll_event event = { .events = on ? EPOLLIN : 0, .data.u32 = tag };

	if (epoll_ctl(session->poll_fd, operation, fd, &event) == 0)
		return 0;

	int error = -errno;
	log_error("cannot wait for data: %s", strerror(errno));
	return error;
}

static int add_input(struct session *session, struct input input)
{
	struct input *inputs = array_grow(session->inputs, session->input_count, sizeof(input));

	if (!inputs)
		return -ENOMEM;
	session->inputs = inputs;

	int error = watch(session, EPOLL_CTL_ADD, input.fd, (uint32_t)session->input_count,
			  !session->paused);
	if (!error)
		inputs[session->input_count++] = input;
	return error;
}

int session_open(const struct session_options *options, struct session **result)
{
	struct session *session = calloc(1, sizeof(*session));

	if (!session)
		return -ENOMEM;
	session->poll_fd = epoll_create1(EPOLL_CLOEXEC);

	int error = streams_open(&session->streams, options);
	for (size_t i = 0; !error && i < session->streams.count; i++) {
		const struct stream *stream = &session->streams.items[i];

		error = add_input(session,
				  (struct input){ .fd = gpuring_reader_get_fd(stream->reader),
						  .stream = stream });
	}
	if (error)
		session_close(session);
	else
		*result = session;
	return error;
}

void session_set_output(struct session *session, struct output *output)
{
	session->output = output;
	for (size_t i = 0; i < session->streams.count; i++)
		output->ops->begin(output, &session->streams.items[i]);
	if (!output->sink)
		return;
	session->error = watch(session, EPOLL_CTL_ADD, sink_get_fd(output->sink), SINK_TAG, true);
	/* The header need not wait for the first sample. */
	if (!session->error)
		session->error = output->ops->flush(output);
}

int session_add_events(struct session *session, struct event_source *source)
{
	int error = add_input(session, (struct input){ .fd = source->fd, .source = source });

	if (error)
		source->close(source);
	return error;
}

int session_get_fd(const struct session *session)
{
	return session->poll_fd;
}

bool session_is_attached(const struct session *session, const struct stream *stream)
{
	return !session->inputs[stream->position].away;
}

bool session_is_outdated(const struct session *session, const char *socket)
{
	return streams_are_outdated(&session->streams, socket);
}

static void note_presence(struct session *session, struct input *input, bool away)
{
	if (away == input->away)
		return;
	input->away = away;
	if (away && session->away_count++ == 0)
		log_info("%s; the time until it is back will show as a gap",
			 gpuring_reader_get_message(input->stream->reader));
	else if (!away && --session->away_count == 0)
		log_info("the sampler is back");
}

static void forward_event(void *context, const struct event *event)
{
	struct output *output = context;

	if (output->ops->event)
		output->ops->event(output, event);
}

static void read_input(struct session *session, struct input *input, bool last)
{
	struct output *output = session->output;
	const struct gpuring_sample *sample;

	if (!input->stream) {
		input->source->drain(input->source, forward_event, output, last);
		return;
	}
	note_presence(session, input, gpuring_reader_read(input->stream->reader) != 0);
	while ((sample = gpuring_reader_next(input->stream->reader)))
		output->ops->sample(output, input->stream, sample);
}

/* The rings hold totals, so leaving them unread costs time resolution and no count. */
static void follow_backlog(struct session *session)
{
	bool full = session->output->sink && sink_is_full(session->output->sink);

	if (full == session->paused)
		return;
	if (full && !session->said_stalled)
		log_info("the output is not keeping up; samples will be merged until it does");
	session->said_stalled = true;
	session->paused = full;
	for (uint32_t i = 0; !session->error && i < session->input_count; i++)
		session->error = watch(session, EPOLL_CTL_MOD, session->inputs[i].fd, i, !full);
}

int session_pump(struct session *session)
{
	struct epoll_event ready[MAX_READY];
	int count = epoll_wait(session->poll_fd, ready, MAX_READY, 0);

	for (int i = 0; i < count; i++)
		if (ready[i].data.u32 < session->streams.count)
			read_input(session, &session->inputs[ready[i].data.u32], false);
	/* A perf buffer is readable for one poll only, and that was the caller's. */
	for (size_t i = session->streams.count; i < session->input_count && !session->paused; i++)
		read_input(session, &session->inputs[i], false);
	if (!session->error)
		session->error = session->output->ops->flush(session->output);
	follow_backlog(session);
	return session->error;
}

int session_finish(struct session *session)
{
	uint64_t deadline_ns = boottime_ns() + STREAMS_TIMEOUT_MS * NS_PER_MS;
	const struct streams *streams = &session->streams;
	bool answered = true;

	for (size_t i = 0; i < streams->count; i++)
		gpuring_reader_sync(streams->items[i].reader);
	for (size_t i = 0; i < session->input_count; i++) {
		struct input *input = &session->inputs[i];

		if (input->stream &&
		    gpuring_reader_wait(input->stream->reader, ms_until(deadline_ns)) == -ETIMEDOUT)
			answered = false;
		read_input(session, input, true);
	}
	if (!answered)
		log_info("the sampler does not answer, so the recording ends at its last sample");
	return session->error ? session->error : session->output->ops->flush(session->output);
}

void session_close(struct session *session)
{
	if (!session)
		return;
	for (size_t i = 0; i < session->input_count; i++)
		if (session->inputs[i].source)
			session->inputs[i].source->close(session->inputs[i].source);
	free(session->inputs);
	streams_close(&session->streams);
	file_close(&session->poll_fd);
	free(session);
}
