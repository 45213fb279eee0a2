/* The way to a sampler: the service, the one named, or a private one. */
#pragma once

#include "cli/private_sampler.h"
#include "ring/gpuring.h"

#include <getopt.h>

#ifdef __ANDROID__
#define CONNECTION_START_SERVICE                                                                   \
	"start the service: 'start vendor.gpuring-sampler', after 'adb root'"
#else
#define CONNECTION_START_SERVICE                                                                   \
	"start the service: 'sudo systemctl enable --now gpuring-sampler.socket' "                 \
	"(if it stops, 'journalctl -u gpuring-sampler' says why)"
#endif

/* Flags with no letter; each subcommand numbers its own from CONNECTION_FLAG_END. */
enum {
	CONNECTION_FLAG_SOCKET = 256,
	CONNECTION_FLAG_SIMULATE,
	CONNECTION_FLAG_END,
};

/* clang-format off */
#define CONNECTION_FLAGS \
	{ "socket", required_argument, nullptr, CONNECTION_FLAG_SOCKET }, \
	{ "simulate", required_argument, nullptr, CONNECTION_FLAG_SIMULATE }, \
	{ "help", no_argument, nullptr, 'h' }
/* clang-format on */

struct connection_options {
	const char *socket;
	const char *simulate;
	bool reads_signals; /* else they end the process at once */
	bool service_only;  /* never start a private sampler */
};

/* Takes one of the flags above with its `optarg`. False for wrong usage, which is logged. */
bool connection_take_flag(struct connection_options *options, int flag);

/* Prints `help`, `full_help` in a full build, and the flags above. Returns the exit status. */
int connection_print_help(const char *help, const char *full_help);

/* Starts out zeroed. */
struct connection {
	const char *socket;
	struct gpuring_list *list;
	int signal_fd; /* for signals_read() */
	struct scratch scratch;
	struct private_sampler sampler;
	char board[SCRATCH_PATH_BYTES]; /* a simulated board's folder, or "" */
	char problem[256];
	const char *remedy;
};

/*
 * Returns the number of GPUs. A failure is either logged or, if the sampler is out of reach, left
 * in `problem` and `remedy`. -EINVAL means wrong usage. Close the connection whatever the result.
 */
int connection_try(struct connection *connection, const struct connection_options *options);

/* The same, but logs every failure, takes no GPU for one, and returns an exit status. */
int connection_open(struct connection *connection, const struct connection_options *options);

/* False if a private sampler failed on the way, which is logged. */
bool connection_close(struct connection *connection);
