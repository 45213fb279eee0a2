#include "base/usage.h"
#include "cli/commands.h"
#include "cli/connection.h"
#include "cli/doctor/checkup.h"
#include "cli/style.h"

#include <errno.h>
#include <stdlib.h>

static const char help[] =
	"Usage: gpuring doctor [OPTION...]\n"
	"Tries each source of each GPU, and gives the reason and the fix for those that\n"
	"do not work. Exits with 1 if nothing can be read.\n\n"
	"      --json            print one JSON object\n";

static const char full_help[] =
	"      --bundle FILE     also save device facts and a few raw dumps, with no\n"
	"                        process names, to a new FILE that --simulate replays\n";

enum {
	FLAG_JSON = CONNECTION_FLAG_END,
	FLAG_BUNDLE,
};

static void check_sampler(struct checkup *checkup, const struct connection *connection)
{
	char detail[256];

	checkup_begin_system(checkup, "Sampler");
	if (connection->remedy) {
		checkup_add(checkup, "sampler", HEALTH_FAILED, connection->problem,
			    connection->remedy);
	} else if (!connection->list) {
		checkup_add(checkup, "sampler", HEALTH_FAILED, "a private one did not start",
			    "see the message on standard error");
	} else if (*connection->board) {
		checkup_add(checkup, "sampler", HEALTH_OK, "a private one, on a simulated board",
			    "");
	} else if (connection->sampler.pid) {
		checkup_add(checkup, "sampler", HEALTH_PARTIAL,
			    "no service runs, so gpuring starts a private one, which takes root",
			    CONNECTION_START_SERVICE);
	} else {
		snprintf(detail, sizeof(detail), "answers at %s", connection->socket);
		checkup_add(checkup, "sampler", HEALTH_OK, detail, "");
	}
}

static void examine(struct checkup *checkup, const struct connection *connection)
{
	const struct gpuring_gpu *gpu;
	size_t count = 0;

	checkup_begin(checkup);
	check_sampler(checkup, connection);
	if (!connection->list)
		count = check_gpus_directly(checkup);
	for (; connection->list && (gpu = gpuring_list_get_gpu(connection->list, count)); count++)
		check_gpu(checkup, gpu);
	if (!count)
		check_no_gpu(checkup);
	checkup_begin_system(checkup, "Optional");
	check_perf_event(checkup);
	check_traced(checkup);
	checkup_end(checkup);
}

static int doctor(struct checkup *checkup, const struct connection_options *options,
		  const char *bundle)
{
	struct connection connection = {};
	int count = connection_try(&connection, options);
	int status = count == -EINVAL ? EXIT_USAGE : EXIT_FAILURE;

	/* The machine's own GPUs say nothing about a simulation that did not start. */
	if (count >= 0 || !options->simulate) {
		examine(checkup, &connection);
		status = style_flush(stdout, "standard output") && checkup->readable ? EXIT_SUCCESS
										     : EXIT_FAILURE;
		if (bundle && extras.capture_bundle(connection.list, bundle))
			status = EXIT_FAILURE;
	}
	connection_close(&connection);
	return status;
}

int doctor_main(int argc, char **argv)
{
	static const struct option flags[] = { { "json", no_argument, nullptr, FLAG_JSON },
					       { "bundle", required_argument, nullptr,
						 FLAG_BUNDLE },
					       CONNECTION_FLAGS,
					       {} };
	struct connection_options options = {};
	struct checkup checkup = {};
	const char *bundle = nullptr;
	int flag;

	while ((flag = usage_next_flag(argc, argv, "h", flags, "gpuring doctor")) >= 0) {
		if (flag == 'h')
			return connection_print_help(help, full_help);
		if (flag == FLAG_BUNDLE && !extras.capture_bundle)
			return extras_refuse("--bundle");
		if (flag == FLAG_BUNDLE)
			bundle = optarg;
		else if (flag == FLAG_JSON)
			checkup.document.out = stdout;
		else if (!connection_take_flag(&options, flag))
			return EXIT_USAGE;
	}
	if (!usage_has_no_operand(argv, "gpuring doctor"))
		return EXIT_USAGE;
	return doctor(&checkup, &options, bundle);
}
