#include "base/clock.h"
#include "base/log.h"
#include "base/usage.h"
#include "exporter/collector/collector.h"
#include "exporter/job.h"
#include "exporter/loop.h"
#include "exporter/prometheus/prometheus.h"
#include "exporter/session.h"
#include "exporter/sink.h"
#include "exporter/traced/traced.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define JSON_PERIOD_NS (10 * NS_PER_MS)
#define PERFETTO_PERIOD_NS NS_PER_MS
#define PATIENCE_MS 1000
/* Writing events gives no right to read anything. The folder's mode can narrow it. */
#define EVENTS_MODE 0666

static const char *output_path(const struct job *job)
{
	return job_text_or(job->config.output, "-");
}

static bool goes_to_file(const char *path)
{
	struct stat status;

	if (strcmp(path, "-") == 0)
		return fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode);
	return stat(path, &status) || S_ISREG(status.st_mode);
}

static int open_session(const struct job *job, struct session **session)
{
	const struct config *config = &job->config;
	bool json = config->format == CONFIG_FORMAT_JSON;
	struct session_options options = {
		.socket = job_text_or(config->socket, nullptr),
		.counters = job_text_or(config->counters, nullptr),
		.period_ns = json ? JSON_PERIOD_NS : PERFETTO_PERIOD_NS,
		.wake_ns = goes_to_file(output_path(job)) ? SESSION_FILE_WAKE_NS : 0,
		.needs_inputs = json,
	};
	struct event_source *events;

	if (config->period_ns)
		options.period_ns = config->period_ns;

	int error = session_open(&options, session);
	if (error || !config->events_socket[0])
		return error;
	if (collector_open(config->events_socket, EVENTS_MODE, &events) == 0)
		return session_add_events(*session, events);
	if (!job->events_optional)
		return -EIO;
	log_info("recording without applications' events");
	return 0;
}

static int refuse_terminal(void)
{
	log_error("a Perfetto trace is binary, and this is a terminal; give --output FILE.pftrace");
	return -EINVAL;
}

static int open_output(const struct job *job, struct output **output)
{
	bool json = job->config.format == CONFIG_FORMAT_JSON;
	struct sink *sink;
	int error = sink_open(output_path(job), job->force, &sink);

	if (!error && !json && sink_is_terminal(sink)) {
		sink_close(sink);
		return refuse_terminal();
	}
	if (!error) {
		*output = json ? json_output_open(sink)
			       : perfetto_output_open(sink, job->config.deflate);
		error = *output ? 0 : -ENOMEM;
	}
	if (error)
		sink_log_error(output_path(job), error);
	return error ? -EIO : 0;
}

/* Returns the output's failure. */
static int record(struct session *session, struct output *output, const struct loop *loop)
{
	int error = 0;

	session_set_output(session, output);
	while (!error && loop_wait(loop, session_get_fd(session), UINT64_MAX))
		error = session_pump(session);
	if (!error)
		error = session_finish(session);
	if (!sink_drain(output->sink, PATIENCE_MS)) {
		loop_release_signals(loop);
		log_info("waiting for the output to take the rest; another signal gives that up");
	}
	return error;
}

static int run_recording(const struct job *job)
{
	struct loop loop = { .signal_fd = -1, .watchdog_fd = -1 };
	struct session *session = nullptr;
	struct output *output = nullptr;
	int failure = 0;

	if (job->config.format == CONFIG_FORMAT_PERFETTO && strcmp(output_path(job), "-") == 0 &&
	    isatty(STDOUT_FILENO))
		return refuse_terminal();

	/* Root keeps its right to make the file in a user's folder until that is done. */
	int error = open_session(job, &session);
	if (!error)
		error = open_output(job, &output);
	if (!error)
		error = loop_drop_capabilities();
	if (!error)
		error = loop_open(&loop, job->duration_ns);
	if (!error)
		failure = record(session, output, &loop);
	if (output) {
		int closing = output->ops->close(output);

		failure = failure ? failure : closing;
	}
	session_close(session);
	loop_close(&loop);

	/* With no duration, closing the pipe is how `| head` says that it has had enough. */
	if (!failure || (failure == -EPIPE && !job->duration_ns))
		return error;
	sink_log_error(output_path(job), failure);
	return -EIO;
}

static int run_traced(const struct job *job)
{
	struct traced_options options = { .socket = job_text_or(job->config.socket, nullptr),
					  .events_socket = job->config.events_socket,
					  .duration_ns = job->duration_ns };

	return loop_drop_capabilities() || traced_run(&options) ? -EIO : 0;
}

int main(int argc, char *argv[])
{
	static struct job job;
	int status;
	int error;

	log_set_program("gpuring-exporter");
	if (!job_parse(&job, argc, argv, &status))
		return status;
	if (job.config.format == CONFIG_FORMAT_TRACED)
		error = run_traced(&job);
	else if (job.config.format == CONFIG_FORMAT_PROMETHEUS)
		error = prometheus_run(&job);
	else
		error = run_recording(&job);
	if (error)
		return error == -EINVAL ? EXIT_USAGE : EXIT_FAILURE;
	return EXIT_SUCCESS;
}
