#include "base/clock.h"
#include "base/log.h"
#include "base/usage.h"
#include "cli/commands.h"
#include "cli/run.h"
#include "cli/signals.h"
#include "cli/style.h"
#include "cli/summary/output.h"
#include "cli/summary/print.h"
#include "exporter/sink.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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
	"  -p, --period TIME     time between samples (default: 100ms; 1ms with --frames)\n"
	/* and those that record has too */
	RUN_HELP;

enum {
	FLAG_JSON = RUN_FLAG_END,
};

/* Leaves an earlier file as it is for now. `*is_new` says that there was none. */
static FILE *open_file(const struct run_options *options, bool *is_new)
{
	struct stat status;

	*is_new = stat(options->path, &status) != 0;

	bool exclusive = !options->force && (*is_new || S_ISREG(status.st_mode));
	/* A FIFO waits for its reader, and Ctrl-C must end that wait. */
	signals_unblock();

	FILE *out = fopen(options->path, exclusive ? "wxe" : "ae");
	if (!out)
		sink_log_error(options->path, -errno);
	signals_block();
	return out;
}

static void print_summary(FILE *out, const struct run_options *options, bool json,
			  const struct summary *summary)
{
	struct document document = { .out = out };
	char subject[256] = "the whole system";

	if (json) {
		document_open(&document, nullptr, '{');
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

/* Returns NULL if it fails, which is logged. */
static struct summary *measure(struct run *run)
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
		summary_close(summary);
		return nullptr;
	}
	if (options->frames && !summary->frames.presenter_count)
		log_info(RUN_NO_FRAMES);
	return summary;
}

static int sum_up(struct run *run, bool json, FILE *out, const char *name)
{
	struct summary *summary = measure(run);

	if (!summary)
		return EXIT_FAILURE;
	print_summary(out, run->options, json, summary);

	bool written = style_flush(out, name);
	summary_close(summary);
	return written ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int sum_up_to_file(struct run *run, bool json)
{
	const char *path = run->options->path;
	int status = EXIT_FAILURE;
	bool is_new;
	FILE *out = open_file(run->options, &is_new);

	if (!out)
		return EXIT_FAILURE;
	if (!run_start(run)) {
		status = EXIT_SUCCESS;
		if (is_new)
			unlink(path);
	} else if (ftruncate(fileno(out), 0) && errno != EINVAL) { /* a device or a pipe */
		sink_log_error(path, -errno);
	} else {
		status = sum_up(run, json, out, path);
	}
	if (fclose(out) && !status) {
		sink_log_error(path, -errno);
		status = EXIT_FAILURE;
	}
	return status;
}

static int sum_up_to_output(struct run *run, bool json)
{
	const struct run_options *options = run->options;

	if (options->path && !options->writes_stdout)
		return sum_up_to_file(run, json);
	if (!run_start(run))
		return EXIT_SUCCESS;
	return options->command && !options->path ? sum_up(run, json, stderr, "standard error")
						  : sum_up(run, json, stdout, "standard output");
}

int stat_main(int argc, char **argv)
{
	static const struct option flags[] = { { "json", no_argument, nullptr, FLAG_JSON },
					       RUN_FLAGS,
					       {} };
	struct run_options options = { .session = { .needs_inputs = true, .wake_ns = WAKE_NS } };
	struct run run = {};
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
	if (!options.session.period_ns)
		options.session.period_ns = options.frames ? FRAMES_PERIOD_NS : DEFAULT_PERIOD_NS;

	int status = run_open(&run, &options);
	return run_close(&run, status ? status : sum_up_to_output(&run, json));
}
