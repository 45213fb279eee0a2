#include "cli/run_options.h"

#include "base/duration.h"
#include "base/log.h"

#include <stdlib.h>
#include <string.h>

static bool parse_id(const char *flag, pid_t *id)
{
	char *end;
	long long number = strtoll(optarg, &end, 10);

	if (*end || number <= 0 || number > INT32_MAX) {
		log_error("%s: '%s' is not an id; give a number above 0, as 'ps -eT' shows", flag,
			  optarg);
		return false;
	}
	*id = (pid_t)number;
	return true;
}

static bool take_counters(struct session_options *session)
{
	if (session->counters) {
		log_error("--counters is given twice; join the lists with a comma");
		return false;
	}
	session->counters = optarg;
	return true;
}

bool run_take_flag(struct run_options *options, int flag)
{
	switch (flag) {
	case 'o':
		options->path = optarg;
		options->writes_stdout = strcmp(optarg, "-") == 0;
		return true;
	case 'f':
		options->force = true;
		return true;
	case 'c':
		return take_counters(&options->session);
	case 'd':
		return !duration_parse("--duration", optarg, &options->duration_ns);
	case 'p':
		return !duration_parse("--period", optarg, &options->session.period_ns);
	case RUN_FLAG_FRAMES:
		options->frames = true;
		return true;
	case RUN_FLAG_THREADS:
		options->threads = true;
		return true;
	case RUN_FLAG_PID:
		return parse_id("--pid", &options->pid);
	case RUN_FLAG_TID:
		return parse_id("--tid", &options->tid);
	default:
		return connection_take_flag(&options->connection, flag);
	}
}

bool run_take_command(struct run_options *options, char **operands)
{
	options->command = *operands ? operands : nullptr;
	options->connection.reads_signals = true;
	options->threads |= options->pid || options->tid;

	if (options->pid && options->tid)
		log_error("give either --pid or --tid, not both");
	else if (options->frames && !options->command)
		log_error("--frames needs a program to start, as in '--frames -- ./my-app'");
	else if (options->threads && !options->command && !options->pid && !options->tid)
		log_error("--threads needs a command, --pid or --tid");
	else
		return true;
	return false;
}
