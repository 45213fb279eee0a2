#include "cli/connection.h"

#include "base/log.h"
#include "base/usage.h"
#include "cli/commands.h"
#include "cli/signals.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIST_TIMEOUT_MS 10000

#ifdef __ANDROID__
#define JOIN_REMEDY "run gpuring after 'adb root'"
#else
#define JOIN_REMEDY "join the group with 'sudo usermod -aG gpuring $USER', then log in again"
#endif

bool connection_take_flag(struct connection_options *options, int flag)
{
	if (flag == CONNECTION_FLAG_SOCKET)
		options->socket = optarg;
	else if (flag == CONNECTION_FLAG_SIMULATE)
		options->simulate = optarg;
	else
		return false;

	if (options->simulate && !extras.create_board)
		extras_refuse("--simulate");
	else if (options->simulate && options->socket)
		log_error("--simulate starts a sampler of its own; leave out --socket");
	else
		return true;
	return false;
}

int connection_print_help(const char *help, const char *full_help)
{
	printf("%s%s", help, extras.create_board ? full_help : "");
	puts("      --socket PATH     the sampler (default: $GPURING_SOCKET, else\n"
	     "                        /run/gpuring/sampler.sock, else as root a private one)");
	if (extras.create_board)
		puts("      --simulate BOARD  use a model, such as rk3399 "
		     "('gpuring list --boards'),\n"
		     "                        or replay a file from 'gpuring doctor --bundle'");
	puts("  -h, --help            show this help");
	return EXIT_SUCCESS;
}

static bool is_absent(int error)
{
	return error == -ENOENT || error == -ECONNREFUSED;
}

static bool is_named(const struct connection_options *options)
{
	const char *variable = getenv("GPURING_SOCKET");

	return options->socket || (variable && *variable);
}

static const char *remedy_for_absence(const struct connection_options *options)
{
	if (is_named(options))
		return "start gpuring-sampler there, or correct --socket or GPURING_SOCKET";
	return options->service_only ? "only a running service with \"history\" set keeps the past"
				     : CONNECTION_START_SERVICE ", or run gpuring as root";
}

static void explain(struct connection *connection, int error,
		    const struct connection_options *options)
{
	const char *what = "cannot reach the sampler at";

	if (is_absent(error)) {
		what = "no sampler listens at";
		connection->remedy = remedy_for_absence(options);
	} else if (error == -EACCES) {
		what = "you may not use the sampler at";
		connection->remedy = JOIN_REMEDY;
	} else if (error == -EUSERS) {
		connection->remedy = "close some of its other clients";
	} else if (error == -EPROTO) {
		connection->remedy = "it is of another version: restart it, or upgrade both";
	} else if (error == -ETIMEDOUT) {
		connection->remedy = "restart it, and read its log";
	} else {
		connection->remedy = "check that the path is gpuring-sampler's socket";
	}
	snprintf(connection->problem, sizeof(connection->problem), "%s %s (%s)", what,
		 connection->socket, strerror(-error));
}

static int list_gpus(struct connection *connection, const char *socket)
{
	connection->socket = gpuring_socket_path(socket);
	return gpuring_list_open(connection->socket, LIST_TIMEOUT_MS, &connection->list);
}

static int start_own_sampler(struct connection *connection, const char *spec)
{
	int error = spec ? scratch_get_path(&connection->scratch, "board", connection->board) : 0;

	if (!error && spec)
		error = extras.create_board(spec, connection->board);
	if (error)
		return error;
	error = private_sampler_start(&connection->sampler, &connection->scratch,
				      spec ? connection->board : nullptr);
	return error ? -EIO : 0;
}

int connection_try(struct connection *connection, const struct connection_options *options)
{
	connection->signal_fd = signals_open();
	if (connection->signal_fd < 0)
		return -EIO;
	if (!options->reads_signals)
		signals_unblock();

	int count = options->simulate ? -ENOENT : list_gpus(connection, options->socket);

	/* A sampler without root would miss other users' processes, and so understate the load. */
	if (options->simulate ||
	    (is_absent(count) && !is_named(options) && !options->service_only && geteuid() == 0)) {
		int error = start_own_sampler(connection, options->simulate);

		if (error)
			return error;
		count = list_gpus(connection, connection->sampler.socket);
	}
	if (count < 0)
		explain(connection, count, options);
	return count == -EINVAL ? -EIO : count;
}

int connection_open(struct connection *connection, const struct connection_options *options)
{
	int count = connection_try(connection, options);

	if (connection->remedy)
		log_error("%s; %s", connection->problem, connection->remedy);
	else if (count == 0)
		log_error("this machine has no GPU that gpuring knows; see 'gpuring doctor'%s",
			  extras.create_board ? ", or try --simulate rk3399" : "");
	return count > 0 ? EXIT_SUCCESS : count == -EINVAL ? EXIT_USAGE : EXIT_FAILURE;
}

bool connection_close(struct connection *connection)
{
	gpuring_list_close(connection->list);
	connection->list = nullptr;

	bool lasted = private_sampler_stop(&connection->sampler);
	scratch_close(&connection->scratch);
	return lasted;
}
