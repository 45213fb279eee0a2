/* The settings of both daemons. Every key of the file is also a flag. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define CONFIG_DEFAULT_PATH "/etc/gpuring/config.json"
#define CONFIG_PATH_BYTES 108 /* as long as a socket's address can be */
#define CONFIG_MAX_HISTORY_NS UINT64_C(3600000000000)

struct config {
	char socket[CONFIG_PATH_BYTES];	       /* "" leaves it to gpuring_socket_path() */
	char state_dir[CONFIG_PATH_BYTES];     /* where the switches' old values are saved */
	bool set_switches;		       /* may the sampler write kernel switches? */
	uint64_t history_ns;		       /* 0 keeps none */
	char events_socket[CONFIG_PATH_BYTES]; /* the exporter's collector; "" is off */
};

void config_set_defaults(struct config *config);

/* Reads `path`, or if it is NULL the default file if there is one. Logs why it fails. */
int config_load(struct config *config, const char *path);

/* Sets a key from a flag's text, as in ("history", "5m"). Logs why it fails. */
int config_set(struct config *config, const char *key, const char *text);
