#include "base/clock.h"
#include "base/log.h"
#include "base/usage.h"
#include "cli/commands.h"
#include "cli/run.h"
#include "cli/style.h"
#include "cli/summary/output.h"
#include "cli/summary/print.h"
#include "exporter/sink.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Totals lose nothing at a long period, and each reading costs the GPU a little. */
#define DEFAULT_PERIOD_NS (100 * NS_PER_MS)
#define FRAMES_PERIOD_NS NS_PER_MS
#define WAKE_NS (250 * NS_PER_MS)

static const char help[] =
	"Usage: gpuring stat [OPTION...] [-- COMMAND [ARGUMENT...]]\n"
	"Sums up what the GPU did, while COMMAND ran or until Ctrl-C, and says what\n"
	"limited it. Exits with COMMAND's status.\n\n"
	"  -o, --output FILE     write the summary to a new FILE; - is standard output\n"
	"                        (default: standard error with COMMAND, else -)\n"
	"  -f, --force           replace FILE if it exists\n"
	"      --json            write one JSON object\n"
	"  -p, --period TIME     time between samples (default: 100ms; 1ms with "
	"--frames)\n" RUN_HELP;

enum {
	FLAG_JSON = RUN_FLAG_END,
};

static bool is_device_or_pipe(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

static FILE *open_output(const struct run_options *options)
{
	if (!options->path)
		return options->command ? stderr : stdout;
	if (options->writes_stdout)
		return stdout;

	FILE *out = fopen(options->path, options->force ? "we" : "wxe");
	if (!out)
		sink_log_error(options->path, -errno);
	return out;
}

static void print_summary(FILE *out, const struct run_options *options, bool json,
			  const struct summary *summary)
{
	struct document document = { .out = out };
	char subject[256] = "the whole system";

	if (json) {
		document_open(&document, NULL, '{');
		summary_write_json(&document, summary);
		document_close(&document, '}');
		return;
	}
	if (options->command)
		snprintf(subject, sizeof(subject), "'%s'", options->command[0]);
	if (style_is_terminal(out))
		fputc('\n', out);
	summary_print(out, summary, subject);
}

static int measure(struct run *run, bool json, FILE *out)
{
	const struct run_options *options = run->options;
	struct summary *summary = summary_open();
	struct summary_output output;
	int error = -ENOMEM;

	if (!options->command && !options->duration_ns && style_is_terminal(stderr))
		log_info("measuring; Ctrl-C stops");
	if (summary) {
		summary_output_init(&output, summary);
		error = run_measure(run, &output.output);
	}
	if (error || (error = output.output.ops->close(&output.output))) {
		log_error("cannot sum up the run: %s", strerror(-error));
	} else if (run->began) {
		if (options->frames && !summary->frames.presenter_count)
			log_info(RUN_NO_FRAMES);
		print_summary(out, options, json, summary);
	}
	summary_close(summary);
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int measure_to_output(struct run *run, bool json)
{
	const struct run_options *options = run->options;
	FILE *out = open_output(options);

	if (!out)
		return EXIT_FAILURE;

	int status = measure(run, json, out);
	if (out == stdout || out == stderr) {
		fflush(out);
		return status;
	}
	if (fclose(out)) {
		sink_log_error(options->path, -errno);
		return EXIT_FAILURE;
	}
	if (!run->began && !options->force)
		remove(options->path);
	return status;
}

int stat_main(int argc, char **argv)
{
	static const struct option flags[] = { { "json", no_argument, NULL, FLAG_JSON },
					       RUN_FLAGS,
					       { 0 } };
	struct run_options options = { .session = { .needs_inputs = true, .wake_ns = WAKE_NS } };
	struct run run = { 0 };
	bool json = false;
	int flag;

	while ((flag = usage_next_flag(argc, argv, RUN_LETTERS, flags, "gpuring stat")) >= 0) {
		if (flag == 'h')
			return connection_print_help(help, "");
		if (flag == FLAG_JSON)
			json = true;
		else if (!run_take_flag(&options, flag))
			return EXIT_USAGE;
	}
	if (!run_take_command(&options, argv + optind))
		return EXIT_USAGE;
	options.force |= options.path && is_device_or_pipe(options.path);
	if (!options.session.period_ns)
		options.session.period_ns = options.frames ? FRAMES_PERIOD_NS : DEFAULT_PERIOD_NS;

	int status = run_open(&run, &options);
	return run_close(&run, status ? status : measure_to_output(&run, json));
}
