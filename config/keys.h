/* The table of keys, shared by the flags and the file. */
#pragma once

#include "config/config.h"

#include <stddef.h>

#define CONFIG_KEY_COUNT 10

enum config_type {
	CONFIG_TEXT,
	CONFIG_LIST, /* text with commas; in the file also an array of strings */
	CONFIG_BOOLEAN,
	CONFIG_DURATION,
	CONFIG_FORMAT,
};

struct config_key {
	const char *name;
	size_t offset;
	uint64_t limit; /* a text's bytes, a duration's nanoseconds */
	enum config_type type;
	bool may_be_empty; /* a text may be "", a duration "off" */
};

extern const struct config_key config_keys[CONFIG_KEY_COUNT];

const struct config_key *config_find_key(const char *name);

/* Stores a key's value. Else logs why not, after `where`. */
int config_store(struct config *config, const struct config_key *key, const char *where,
		 const char *text);
