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
	bool made_file;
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
		time_t now = time(NULL);
		size_t used = strftime(recorder->dated_path, sizeof(recorder->dated_path),
				       "gpuring-%Y%m%d-%H%M%S", localtime(&now));

		snprintf(recorder->dated_path + used, sizeof(recorder->dated_path) - used, "%s",
			 recorder->format == FORMAT_JSON ? ".jsonl" : ".pftrace");
		options->path = recorder->dated_path;
	}
	if (!recorder->format)
		recorder->format = format_from_name(options->path);

	if (!recorder->format)
		log_error("the name '%s' gives no format; end it in .pftrace or .jsonl, or give "
			  "--format",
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
		log_error(
			"--last saves the past; leave out the command, --duration, --period, --pid "
			"and --tid");
	else if (options->connection.simulate)
		log_error("--last needs a sampler that has been running; leave out --simulate");
	else
		return true;
	return false;
}

static struct output *open_output(struct recorder *recorder)
{
	const struct run_options *options = &recorder->options;
	struct sink *sink;
	int error = sink_open(options->path, options->force, &sink);

	if (error) {
		sink_log_error(options->path, error);
		return NULL;
	}
	recorder->made_file = sink_is_file(sink) && !options->force && !options->writes_stdout;

	struct output *output = recorder->format == FORMAT_JSON
					? json_output_open(sink)
					: perfetto_output_open(sink, recorder->compress);
	if (!output)
		log_error("out of memory");
	return output;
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

static int record(struct recorder *recorder)
{
	const struct run_options *options = &recorder->options;
	struct output *output = open_output(recorder);

	if (!output)
		return EXIT_FAILURE;
	progress_init(&recorder->progress, output);
	output = &recorder->progress.output;
	if (style_is_terminal(stderr) && !options->writes_stdout)
		recorder->run.show_progress = show_progress;

	int error = run_measure(&recorder->run, output);
	await_reader(output->sink);

	int close_error = output->ops->close(output);
	error = error ? error : close_error;
	/* With no end set, closing the pipe is how `| head` says that it has had enough. */
	if (error == -EPIPE && !options->duration_ns && !options->command)
		return EXIT_SUCCESS;
	if (error) {
		sink_log_error(options->path, error);
		return EXIT_FAILURE;
	}
	if (recorder->run.began)
		say_how_to_open(recorder);
	else if (recorder->made_file)
		unlink(options->path); /* empty, and in the way of the corrected command */
	return EXIT_SUCCESS;
}

int record_main(int argc, char **argv)
{
	static const struct option flags[] = { { "format", required_argument, NULL, FLAG_FORMAT },
					       { "compress", no_argument, NULL, 'z' },
					       { "last", required_argument, NULL, FLAG_LAST },
					       RUN_FLAGS,
					       { 0 } };
	struct recorder recorder = { 0 };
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
