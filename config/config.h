/* The settings of both daemons. Every key of the file is also a flag. */
#pragma once

#include <limits.h>
#include <stdint.h>

#define CONFIG_DEFAULT_PATH "/etc/gpuring/config.json"
#define CONFIG_PATH_BYTES 108 /* as long as a socket's address can be */
#define CONFIG_COUNTERS_BYTES 8192
#define CONFIG_MAX_HISTORY_NS UINT64_C(3'600'000'000'000)
#define CONFIG_MAX_PERIOD_NS UINT64_C(86'400'000'000'000)

enum config_format {
	CONFIG_FORMAT_NONE,
	CONFIG_FORMAT_JSON,
	CONFIG_FORMAT_PERFETTO,
	CONFIG_FORMAT_TRACED,
	CONFIG_FORMAT_PROMETHEUS,
};

struct config {
	char socket[CONFIG_PATH_BYTES];	   /* "" leaves it to gpuring_socket_path() */
	char state_dir[CONFIG_PATH_BYTES]; /* where the switches' old values are saved */
	bool set_switches;		   /* may the sampler write kernel switches? */
	uint64_t history_ns;		   /* 0 keeps none */

	/* The exporter's job. 0 and "" stand for the format's own default. */
	enum config_format format;
	uint64_t period_ns;
	bool deflate;
	char events_socket[CONFIG_PATH_BYTES]; /* the collector's; "" is off */
	char output[PATH_MAX];
	char counters[CONFIG_COUNTERS_BYTES];
};

void config_set_defaults(struct config *config);

/*
 * Reads `path`, or if it is NULL the default file if there is one. Logs why it fails. The file's
 * socket yields to $GPURING_SOCKET; apply the flags afterwards.
 */
int config_load(struct config *config, const char *path);

/* Sets a key from a flag's text, as in ("history", "5m"). '-' may stand for '_'. Logs why not. */
int config_set(struct config *config, const char *key, const char *text);
