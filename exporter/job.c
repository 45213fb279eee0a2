#include "exporter/job.h"

#include "base/duration.h"
#include "base/log.h"
#include "base/usage.h"
#include "exporter/prometheus/prometheus.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PROGRAM "gpuring-exporter"
#define LETTERS "f:o:p:d:c:h"

enum {
	FLAG_SOCKET = 256,
	FLAG_EVENTS_SOCKET,
	FLAG_DEFLATE,
	FLAG_FORCE,
	FLAG_CONFIG,
	FLAG_VERSION,
};

static const struct option flags[] = {
	{ "format", required_argument, nullptr, 'f' },
	{ "output", required_argument, nullptr, 'o' },
	{ "period", required_argument, nullptr, 'p' },
	{ "duration", required_argument, nullptr, 'd' },
	{ "counters", required_argument, nullptr, 'c' },
	{ "socket", required_argument, nullptr, FLAG_SOCKET },
	{ "events-socket", required_argument, nullptr, FLAG_EVENTS_SOCKET },
	{ "deflate", no_argument, nullptr, FLAG_DEFLATE },
	{ "force", no_argument, nullptr, FLAG_FORCE },
	{ "config", required_argument, nullptr, FLAG_CONFIG },
	{ "help", no_argument, nullptr, 'h' },
	{ "version", no_argument, nullptr, FLAG_VERSION },
	{},
};

static const char help[] =
	"Usage: " PROGRAM " --format FORMAT [FLAG]...\n"
	"Write what gpuring-sampler measures, until a signal or the end of --duration.\n"
	"\n"
	"  -f, --format FORMAT       json        JSON lines\n"
	"                            perfetto    a Perfetto trace file\n"
	"                            traced      a data source for Perfetto's service\n"
	"                            prometheus  a file for node_exporter's textfile collector\n"
	"  -o, --output FILE         default: standard output; for prometheus,\n"
	"                            " PROMETHEUS_DEFAULT_PATH "\n"
	"  -p, --period TIME         default: 10ms for json, 1ms for perfetto, 5s for prometheus\n"
	"  -d, --duration TIME       stop after this long, as in 500ms, 10s or 5m\n"
	"  -c, --counters GLOB,...   default: the metrics, clock, heat and processes ('default');\n"
	"                            '*' adds every raw counter, '*.core*' those of each core\n"
	"      --deflate             compress a Perfetto trace\n"
	"      --force               overwrite FILE\n"
	"      --socket PATH         default: $GPURING_SOCKET, else /run/gpuring/sampler.sock\n"
	"      --events-socket PATH  take applications' frames and tracepoints there\n"
	"      --config FILE         default: " CONFIG_DEFAULT_PATH ", if it exists\n"
	"  -h, --help                show this help\n"
	"      --version             show the version\n"
	"\n"
	"Exit status: 0 done, 1 failed, 2 wrong usage.\n";

static int apply_flag(struct job *job, int flag)
{
	const struct option *option = flags;

	if (flag == 'd')
		return duration_parse("--duration", optarg, &job->duration_ns);
	if (flag == FLAG_FORCE)
		job->force = true;
	if (flag == FLAG_FORCE || flag == FLAG_CONFIG)
		return 0;
	while (option->val != flag)
		option++;
	return config_set(&job->config, option->name, option->has_arg ? optarg : "true");
}

/* Returns 0, 1 after help or the version, or -EINVAL. */
static int apply_flags(struct job *job, int argc, char *argv[], const char **config_path)
{
	bool has_counters = false;
	int flag;

	optind = 0;
	while ((flag = usage_next_flag(argc, argv, LETTERS, flags, PROGRAM)) != -1) {
		if (flag == 'h' || flag == FLAG_VERSION) {
			fputs(flag == 'h' ? help : PROGRAM " " GPURING_VERSION "\n", stdout);
			return 1;
		}
		if (flag == 'c' && has_counters) {
			log_error("--counters is given twice; join the lists with a comma");
			return -EINVAL;
		}
		has_counters |= flag == 'c';
		if (flag == FLAG_CONFIG)
			*config_path = optarg;
		if (flag == '?' || apply_flag(job, flag))
			return -EINVAL;
	}
	if (optind < argc) {
		log_error("unexpected argument '%s'; quote globs, and see '" PROGRAM " --help'",
			  argv[optind]);
		return -EINVAL;
	}
	return 0;
}

/* What the flags alone say: a key of the file that a format has no use for is no error. */
struct asked {
	enum config_format format;
	bool deflate;
	bool events;
	bool recording; /* an output, a period or counters */
};

static struct asked note_asked(const struct config *config)
{
	return (struct asked){
		.format = config->format,
		.deflate = config->deflate,
		.events = config->events_socket[0],
		.recording = config->output[0] || config->period_ns || config->counters[0],
	};
}

static const char *find_conflict(struct asked asked, enum config_format format)
{
	if (format == CONFIG_FORMAT_NONE)
		return "give --format json, perfetto, traced or prometheus; "
		       "see '" PROGRAM " --help'";
	if (asked.deflate && format != CONFIG_FORMAT_PERFETTO)
		return "--deflate is only for --format perfetto";
	if (asked.recording && format == CONFIG_FORMAT_TRACED)
		return "--format traced takes its output, period and counters from each trace's "
		       "config; leave those flags out";
	if (asked.events && format == CONFIG_FORMAT_PROMETHEUS)
		return "--format prometheus has no events; leave --events-socket out";
	return nullptr;
}

/* A file that sets up the service for one format must not redirect a run in another. */
static void forget_other_job(struct config *config, enum config_format format)
{
	if (format == CONFIG_FORMAT_NONE || config->format == format)
		return;
	config->output[0] = '\0';
	if (config->format == CONFIG_FORMAT_NONE)
		return;
	config->counters[0] = '\0';
	config->period_ns = 0;
	config->deflate = false;
}

bool job_parse(struct job *job, int argc, char *argv[], int *status)
{
	const char *config_path = nullptr;

	/* The flags are read twice: they name the file, and then they override it. */
	int result = apply_flags(job, argc, argv, &config_path);
	*status = result > 0 ? EXIT_SUCCESS : EXIT_USAGE;
	if (result)
		return false;

	struct asked asked = note_asked(&job->config);
	job->events_optional = !asked.events;
	config_set_defaults(&job->config);
	if (config_load(&job->config, config_path)) {
		*status = EXIT_FAILURE;
		return false;
	}
	forget_other_job(&job->config, asked.format);
	apply_flags(job, argc, argv, &config_path);

	const char *conflict = find_conflict(asked, job->config.format);
	if (conflict)
		log_error("%s", conflict);
	return !conflict;
}
