#include "base/array.h"
#include "base/clock.h"
#include "base/duration.h"
#include "base/log.h"
#include "base/usage.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/run.h"
#include "cli/signals.h"
#include "cli/style.h"
#include "exporter/sink.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_PERIOD_NS NS_PER_MS
#define PATIENCE_MS 1000
#define PIPE_WAKE_NS (20 * NS_PER_MS) /* someone may be watching the other end */

static const char help[] =
	"Usage: gpuring record [OPTION...] [-- COMMAND [ARGUMENT...]]\n"
	"Saves what the GPU does, while COMMAND runs or until Ctrl-C.\n\n"
	"  -o, --output FILE     .pftrace is a Perfetto trace, .jsonl is JSON lines, - is\n"
	"                        standard output (default: gpuring-DATE-TIME.pftrace)\n"
	"      --format FORMAT   perfetto or json (default: by FILE's name; json for -)\n"
	"  -f, --force           replace FILE if it exists\n"
	"  -z, --compress        deflate a Perfetto trace\n"
	"      --last TIME       save the sampler's history of the last TIME, and stop\n"
	"  -p, --period TIME     time between samples, from 100us (default: 1ms)\n" RUN_HELP;

enum {
	FLAG_FORMAT = RUN_FLAG_END,
	FLAG_LAST,
};

enum format {
	FORMAT_UNKNOWN,
	FORMAT_PERFETTO,
	FORMAT_JSON,
};

struct recorder {
	struct run_options options;
	char dated_path[64];
	enum format format;
	bool compress;
	struct run run;
	struct progress progress;
};

static bool take_flag(struct recorder *recorder, int flag)
{
	switch (flag) {
	case 'z':
		recorder->compress = true;
		return true;
	case FLAG_LAST:
		recorder->options.connection.service_only = true;
		return !duration_parse("--last", optarg, &recorder->options.session.last_ns);
	case FLAG_FORMAT:
		recorder->format = !strcmp(optarg, "perfetto") ? FORMAT_PERFETTO
				   : !strcmp(optarg, "json")   ? FORMAT_JSON
							       : FORMAT_UNKNOWN;
		if (!recorder->format)
			log_error("--format: '%s' is unknown; give perfetto or json", optarg);
		return recorder->format;
	default:
		return run_take_flag(&recorder->options, flag);
	}
}

static enum format format_from_name(const char *path)
{
	const char *ending = strrchr(path, '.');

	if (!ending)
		return strcmp(path, "-") ? FORMAT_UNKNOWN : FORMAT_JSON;
	if (!strcmp(ending, ".pftrace") || !strcmp(ending, ".perfetto-trace"))
		return FORMAT_PERFETTO;
	return !strcmp(ending, ".jsonl") ? FORMAT_JSON : FORMAT_UNKNOWN;
}

static bool settle_output(struct recorder *recorder)
{
	struct run_options *options = &recorder->options;

	if (!options->path) {
		time_t now = time(nullptr);
		size_t used = strftime(recorder->dated_path, sizeof(recorder->dated_path),
				       "gpuring-%Y%m%d-%H%M%S", localtime(&now));

		snprintf(recorder->dated_path + used, sizeof(recorder->dated_path) - used, "%s",
			 recorder->format == FORMAT_JSON ? ".jsonl" : ".pftrace");
		options->path = recorder->dated_path;
	}
	if (!recorder->format)
		recorder->format = format_from_name(options->path);

	if (!recorder->format)
		log_error("the name '%s' gives no format; "
			  "end it in .pftrace or .jsonl, or give --format",
			  options->path);
	else if (recorder->compress && recorder->format != FORMAT_PERFETTO)
		log_error("--compress is for Perfetto traces; pipe JSON lines through gzip");
	else if (options->writes_stdout && recorder->format == FORMAT_PERFETTO &&
		 isatty(STDOUT_FILENO))
		log_error("a Perfetto trace is binary; redirect it, or give -o FILE");
	else
		return true;
	return false;
}

static bool check_history(const struct run_options *options)
{
	if (!options->session.last_ns)
		return true;
	if (options->command || options->duration_ns || options->threads ||
	    options->session.period_ns)
		log_error("--last saves the past; leave out the command, --duration, --period, "
			  "--pid and --tid");
	else if (options->connection.simulate)
		log_error("--last needs a sampler that has been running; leave out --simulate");
	else
		return true;
	return false;
}

/* A FIFO waits for its reader, and Ctrl-C must end that wait. */
static int open_without_replacing(const char *path, struct sink **sink)
{
	signals_unblock();

	int error = sink_open(path, false, sink);
	signals_block();
	return error;
}

/* A file that was just made would be in the way of the corrected command. */
static void discard(struct sink *sink, const struct run_options *options)
{
	if (sink_is_file(sink) && !options->writes_stdout)
		unlink(options->path);
	sink_close(sink);
}

/* Leaves `*sink` NULL if the command cannot be run. Returns the sink's failure. */
static int start_with_sink(struct run *run, struct sink **sink)
{
	const struct run_options *options = run->options;
	int error = open_without_replacing(options->path, sink);
	bool replaces = error == -EEXIST && options->force;

	if (replaces)
		error = access(options->path, W_OK) && errno != ENOENT ? -errno : 0;
	if (error)
		return error;
	if (run_start(run))
		return replaces ? sink_open(options->path, true, sink) : 0;
	if (!replaces)
		discard(*sink, options);
	*sink = nullptr;
	return 0;
}

static void show_progress(struct run *run, uint64_t elapsed_ns)
{
	progress_show(&CONTAINER_OF(run, struct recorder, run)->progress, elapsed_ns,
		      run->options->command);
}

static void say_how_to_open(const struct recorder *recorder)
{
	progress_sum_up(&recorder->progress, recorder->options.path);
	if (recorder->options.frames && !recorder->progress.frames)
		log_info(RUN_NO_FRAMES);
	if (recorder->options.writes_stdout)
		return;
	if (recorder->format == FORMAT_PERFETTO)
		log_info("to see it, open the file at https://ui.perfetto.dev");
	else
		log_info("to sum it up, run 'gpuring report %s'%s", recorder->options.path,
			 extras.report ? "" : " with a full build");
}

/* A reader that has stopped reading must not make gpuring deaf to signals. */
static void await_reader(struct sink *sink)
{
	if (sink_is_file(sink) || sink_drain(sink, PATIENCE_MS))
		return;
	signals_unblock();
	log_info("waiting for the output to take the rest; another signal gives that up");
}

/* Returns the output's failure. */
static int record_to(struct recorder *recorder, struct sink *sink)
{
	struct output *output = recorder->format == FORMAT_JSON
					? json_output_open(sink)
					: perfetto_output_open(sink, recorder->compress);

	if (!output)
		return -ENOMEM;
	progress_init(&recorder->progress, output);
	output = &recorder->progress.output;
	if (style_is_terminal(stderr) && !recorder->options.writes_stdout)
		recorder->run.show_progress = show_progress;

	int error = run_measure(&recorder->run, output);
	await_reader(sink);

	int close_error = output->ops->close(output);
	return error ? error : close_error;
}

static int record(struct recorder *recorder)
{
	const struct run_options *options = &recorder->options;
	struct sink *sink = nullptr;
	int error = start_with_sink(&recorder->run, &sink);

	if (!error && sink)
		error = record_to(recorder, sink);
	/* With no end set, closing the pipe is how `| head` says that it has had enough. */
	if (error == -EPIPE && !options->duration_ns && !options->command)
		return EXIT_SUCCESS;
	if (error)
		sink_log_error(options->path, error);
	else if (recorder->run.began)
		say_how_to_open(recorder);
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}

int record_main(int argc, char **argv)
{
	static const struct option flags[] = { { "format", required_argument, nullptr,
						 FLAG_FORMAT },
					       { "compress", no_argument, nullptr, 'z' },
					       { "last", required_argument, nullptr, FLAG_LAST },
					       RUN_FLAGS,
					       {} };
	struct recorder recorder = {};
	struct run_options *options = &recorder.options;
	int flag;

	while ((flag = usage_next_flag(argc, argv, "z" RUN_LETTERS, flags, "gpuring record")) >=
	       0) {
		if (flag == 'h')
			return connection_print_help(help, "");
		if (!take_flag(&recorder, flag))
			return EXIT_USAGE;
	}
	if (!run_take_command(options, argv + optind) || !check_history(options) ||
	    !settle_output(&recorder))
		return EXIT_USAGE;
	if (!options->session.period_ns)
		options->session.period_ns = DEFAULT_PERIOD_NS;
	options->session.wake_ns = options->writes_stdout ? PIPE_WAKE_NS : SESSION_FILE_WAKE_NS;
	options->session.needs_inputs = recorder.format == FORMAT_JSON;

	int status = run_open(&recorder.run, options);
	return run_close(&recorder.run, status ? status : record(&recorder));
}
