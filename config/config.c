#include "config/keys.h"

#include "base/array.h"
#include "base/duration.h"
#include "base/log.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define KEY_NAME_BYTES 64
#define MEMBER(name) offsetof(struct config, name)

const struct config_key config_keys[CONFIG_KEY_COUNT] = {
	{ "socket", MEMBER(socket), CONFIG_PATH_BYTES, CONFIG_TEXT, false },
	{ "state_dir", MEMBER(state_dir), CONFIG_PATH_BYTES, CONFIG_TEXT, false },
	{ "set_switches", MEMBER(set_switches), 0, CONFIG_BOOLEAN, false },
	{ "history", MEMBER(history_ns), CONFIG_MAX_HISTORY_NS, CONFIG_DURATION, true },
	{ "format", MEMBER(format), 0, CONFIG_FORMAT, false },
	{ "output", MEMBER(output), PATH_MAX, CONFIG_TEXT, false },
	{ "period", MEMBER(period_ns), CONFIG_MAX_PERIOD_NS, CONFIG_DURATION, false },
	{ "counters", MEMBER(counters), CONFIG_COUNTERS_BYTES, CONFIG_LIST, false },
	{ "deflate", MEMBER(deflate), 0, CONFIG_BOOLEAN, false },
	{ "events_socket", MEMBER(events_socket), CONFIG_PATH_BYTES, CONFIG_TEXT, true },
};

void config_set_defaults(struct config *config)
{
	/* The long texts are mostly empty, and their pages cost nothing until they are written. */
	memset(config, 0, offsetof(struct config, output));
	config->output[0] = config->counters[0] = '\0';
	strcpy(config->state_dir, "/run/gpuring-sampler");
	config->set_switches = true;
}

const struct config_key *config_find_key(const char *name)
{
	for (size_t i = 0; i < CONFIG_KEY_COUNT; i++)
		if (strcmp(config_keys[i].name, name) == 0)
			return &config_keys[i];
	return nullptr;
}

static int store_text(char *value, const struct config_key *key, const char *where,
		      const char *text)
{
	if (!text[0] && !key->may_be_empty) {
		log_error("%s: the value is empty; give one, or leave it out for the default",
			  where);
		return -EINVAL;
	}
	if (strlen(text) >= key->limit) {
		log_error("%s: the value is %zu bytes long; the limit is %u", where, strlen(text),
			  (unsigned)key->limit - 1);
		return -EINVAL;
	}
	text_copy(value, (size_t)key->limit, text);
	return 0;
}

static int store_boolean(bool *value, const char *where, const char *text)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (strcmp(text, words[i]) == 0) {
			*value = i % 2;
			return 0;
		}
	}
	log_error("%s: '%s' is neither true nor false", where, text);
	return -EINVAL;
}

static int store_duration(uint64_t *value, const struct config_key *key, const char *where,
			  const char *text)
{
	bool off = key->may_be_empty && (strcmp(text, "off") == 0 || strcmp(text, "0") == 0);
	uint64_t ns = 0;

	if (!off && duration_parse(where, text, &ns))
		return -EINVAL;
	if (ns > key->limit) {
		log_error("%s: '%s' is too long; give at most %s", where, text,
			  duration_format(key->limit).text);
		return -EINVAL;
	}
	*value = ns;
	return 0;
}

static int store_format(enum config_format *value, const char *where, const char *text)
{
	static const char *const names[] = { [CONFIG_FORMAT_JSON] = "json",
					     [CONFIG_FORMAT_PERFETTO] = "perfetto",
					     [CONFIG_FORMAT_TRACED] = "traced",
					     [CONFIG_FORMAT_PROMETHEUS] = "prometheus" };

	for (size_t i = CONFIG_FORMAT_JSON; i < ARRAY_SIZE(names); i++) {
		if (strcmp(text, names[i]) == 0) {
			*value = (enum config_format)i;
			return 0;
		}
	}
	log_error("%s: '%s' is not a format; give json, perfetto, traced or prometheus", where,
		  text);
	return -EINVAL;
}

int config_store(struct config *config, const struct config_key *key, const char *where,
		 const char *text)
{
	void *value = (char *)config + key->offset;

	switch (key->type) {
	case CONFIG_BOOLEAN:
		return store_boolean(value, where, text);
	case CONFIG_DURATION:
		return store_duration(value, key, where, text);
	case CONFIG_FORMAT:
		return store_format(value, where, text);
	default:
		return store_text(value, key, where, text);
	}
}

static void replace_all(char *text, char from, char to)
{
	while ((text = strchr(text, from)))
		*text = to;
}

int config_set(struct config *config, const char *key, const char *text)
{
	char name[KEY_NAME_BYTES];
	char flag[KEY_NAME_BYTES];

	text_copy(name, sizeof(name), key);
	replace_all(name, '-', '_');
	snprintf(flag, sizeof(flag), "--%s", key);
	replace_all(flag, '_', '-');

	const struct config_key *found = config_find_key(name);
	if (!found) {
		log_error("%s is not a setting", flag);
		return -EINVAL;
	}
	return config_store(config, found, flag, text);
}
