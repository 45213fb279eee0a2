#include "cli/run.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/usage.h"
#include "cli/paths.h"
#include "cli/signals.h"
#include "cli/threads/threads.h"
#include "exporter/collector/collector.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define TICK_NS (250 * NS_PER_MS)
#define COMMAND_GRACE_NS (5 * NS_PER_S)
#define OWNER_ONLY 0600

static int prepare_command(struct run *run, char events_socket[SCRATCH_PATH_BYTES])
{
	char frame_timer[PATH_MAX];
	const struct run_options *options = run->options;
	const struct child_options child = { .command = options->command,
					     .events_socket = events_socket,
					     .preload = options->frames ? frame_timer : nullptr,
					     .keep_off_stdout = options->writes_stdout };
	int error = scratch_get_path(&run->connection.scratch, "events.sock", events_socket);

	if (!error && options->frames)
		error = paths_find_library(COLLECTOR_FRAMES_LIBRARY, frame_timer);
	return error ? error : child_prepare(&run->child, &child);
}

static int add_collector(struct run *run, const char *socket)
{
	struct event_source *source;
	int error = collector_open(socket, OWNER_ONLY, &source);

	return error ? error : session_add_events(run->session, source);
}

static int add_threads(struct run *run)
{
	const struct run_options *options = run->options;
	struct event_source *source;
	int error = options->pid   ? threads_open(THREADS_PROCESS, options->pid, &source)
		    : options->tid ? threads_open(THREADS_THREAD, options->tid, &source)
				   : threads_open(THREADS_COMMAND, run->child.pid, &source);

	return error ? error : session_add_events(run->session, source);
}

int run_open(struct run *run, const struct run_options *options)
{
	struct session_options session = options->session;
	char events_socket[SCRATCH_PATH_BYTES];

	run->options = options;
	int status = connection_open(&run->connection, &options->connection);
	if (status)
		return status;
	/* Forked first, so that it never holds the session's rings or its hold on the counters. */
	if (options->command && prepare_command(run, events_socket))
		return EXIT_FAILURE;

	session.socket = run->connection.socket;
	int error = session_open(&session, &run->session);
	if (error)
		return error == -EINVAL ? EXIT_USAGE : EXIT_FAILURE;
	if (options->command)
		error = add_collector(run, events_socket);
	if (!error && options->threads)
		error = add_threads(run);
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* The first request is the command's to act on. A second one stops gpuring without it. */
static bool must_stop(struct run *run)
{
	struct stop_request request = signals_read(run->connection.signal_fd);

	if (request.signal) {
		run->stop_requests++;
		run->last_stop_signal = request.signal;
		if (run->child.pid && !request.is_ctrl_c)
			child_signal(&run->child, request.signal);
	}
	if (!run->options->command)
		return run->stop_requests;
	return child_has_ended(&run->child) || run->stop_requests > 1;
}

static bool watched_task_has_ended(const struct run_options *options)
{
	char status[4096];
	pid_t id = options->pid ? options->pid : options->tid;

	if (!id || options->command)
		return false;

	int length = file_read(status, sizeof(status), "/proc/%d/status", id);
	if (length < 0)
		return length == -ENOENT || length == -ESRCH;
	/* A process whose first thread has left is a zombie too, while the others run on. */
	return strstr(status, "\nState:\tZ") && (options->tid || strstr(status, "\nThreads:\t1\n"));
}

static int pump_until_end(struct run *run)
{
	const struct run_options *options = run->options;
	struct pollfd watched[] = { { .fd = run->connection.signal_fd, .events = POLLIN },
				    { .fd = session_get_fd(run->session), .events = POLLIN } };
	uint64_t start_ns = boottime_ns();
	uint64_t end_ns = options->duration_ns ? start_ns + options->duration_ns : UINT64_MAX;
	uint64_t tick_ns = run->show_progress || options->threads ? start_ns : UINT64_MAX;

	for (;;) {
		poll(watched, ARRAY_SIZE(watched), ms_until(MIN(end_ns, tick_ns)));

		int error = watched[1].revents ? session_pump(run->session) : 0;
		if (error || (watched[0].revents && must_stop(run)))
			return error;

		uint64_t now_ns = boottime_ns();
		run->ran_out_of_time = now_ns >= end_ns;
		if (run->ran_out_of_time)
			return 0;
		if (now_ns < tick_ns)
			continue;
		if (watched_task_has_ended(options))
			return 0;
		if (run->show_progress)
			run->show_progress(run, now_ns - start_ns);
		tick_ns = now_ns + TICK_NS;
	}
}

bool run_start(struct run *run)
{
	run->began = !run->options->command || child_release(&run->child);
	return run->began;
}

int run_measure(struct run *run, struct output *output)
{
	session_set_output(run->session, output);

	int error = run->options->session.last_ns ? 0 : pump_until_end(run);
	return error ? error : session_finish(run->session);
}

/* Returns the command's status. To die of the signal that --duration sent is no failure. */
static int await_command(struct run *run)
{
	struct pollfd signals = { .fd = run->connection.signal_fd, .events = POLLIN };
	bool ending = run->ran_out_of_time && !child_has_ended(&run->child);
	uint64_t deadline_ns = ending ? boottime_ns() + COMMAND_GRACE_NS : UINT64_MAX;

	if (ending)
		child_signal(&run->child, SIGTERM);
	while (!must_stop(run) && boottime_ns() < deadline_ns)
		poll(&signals, 1, ms_until(deadline_ns));
	if (run->child.pid) {
		log_info("%s (pid %d) did not stop, and is still running", run->child.name,
			 run->child.pid);
		return run->stop_requests ? EXIT_SIGNAL_BASE + run->last_stop_signal
					  : EXIT_AROUND_COMMAND;
	}
	if (ending && run->child.status == EXIT_SIGNAL_BASE + SIGTERM)
		return EXIT_SUCCESS;
	/* Its own complaint has scrolled away behind the summary. */
	if (run->began && run->child.status && !run->stop_requests && !ending)
		log_info("%s failed, with status %d", run->child.name, run->child.status);
	return run->child.status;
}

int run_close(struct run *run, int status)
{
	if (run->session)
		session_close(run->session);
	child_close(&run->child);
	if (!connection_close(&run->connection) && !status)
		status = EXIT_FAILURE;
	if (!run->options->command || status > EXIT_FAILURE)
		return status;

	int command_status = await_command(run);
	return status ? EXIT_AROUND_COMMAND : command_status;
}
