/* config_load() on json-c. */
#include "config/keys.h"

#include "base/log.h"
#include "base/text.h"
#include "config/nearest.h"

#include <errno.h>
#include <json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_FILE_BYTES 65536

struct file {
	const char *path;
	const char *text;
	struct json_tokener *tokener;
	bool seen[CONFIG_KEY_COUNT];
};

struct place {
	char text[512];
};

/* "PATH:LINE:COLUMN", and the key if there is one. */
static struct place place_of(const struct file *file, const char *at, const char *key)
{
	struct place place;
	unsigned line = 1;
	unsigned column = 1;

	for (const char *next = file->text; next < at;) {
		bool newline = text_next(&next) == '\n';

		line += newline;
		column = newline ? 1 : column + 1;
	}
	snprintf(place.text, sizeof(place.text), "%s:%u:%u%s%s", file->path, line, column,
		 key ? ": " : "", key ? key : "");
	return place;
}

static int refuse(const struct file *file, const char *at, const char *key, const char *cause)
{
	log_error("%s: %s", place_of(file, at, key).text, cause);
	return -EINVAL;
}

static const char *skip_blanks(const char *at)
{
	for (;;) {
		at += strspn(at, " \t\r\n");
		if (text_starts_with(at, "//"))
			at += strcspn(at, "\n");
		else if (text_starts_with(at, "/*") && strstr(at + 2, "*/"))
			at = strstr(at + 2, "*/") + 2;
		else
			return at;
	}
}

static const char *describe_error(enum json_tokener_error error, const char *at)
{
	if (*at == '#')
		return "a comment begins with //, not #";
	if (*at == '`')
		return "a Markdown fence is not JSON; remove the lines that begin with ```";
	if ((unsigned char)*at >= 0x80)
		return "a character that JSON does not allow here, such as a curly quote or a "
		       "no-break space";
	return json_tokener_error_desc(error);
}

/* Parses the value at `*at`, and steps to what follows it. JSON's null is NULL. */
static int parse_value(const struct file *file, const char **at, struct json_object **value)
{
	size_t length = strlen(*at);

	json_tokener_reset(file->tokener);
	*value = json_tokener_parse_ex(file->tokener, *at, (int)length + 1);

	enum json_tokener_error error = json_tokener_get_error(file->tokener);
	size_t end = json_tokener_get_parse_end(file->tokener);
	*at += end < length ? end : length;
	if (error != json_tokener_success)
		return refuse(file, *at, nullptr, describe_error(error, *at));
	*at = skip_blanks(*at);
	return 0;
}

static bool is_text(struct json_object *value)
{
	return json_object_is_type(value, json_type_string) &&
	       strlen(json_object_get_string(value)) == (size_t)json_object_get_string_len(value);
}

static int store_array(struct config *config, const struct config_key *key, const char *where,
		       struct json_object *array)
{
	/* No longer than the array was in the file. */
	char *joined = calloc(1, MAX_FILE_BYTES);
	char *end = joined;
	int error = joined ? 0 : -ENOMEM;

	for (size_t i = 0; !error && i < json_object_array_length(array); i++) {
		struct json_object *item = json_object_array_get_idx(array, i);

		if (is_text(item))
			end = stpcpy(stpcpy(end, i ? "," : ""), json_object_get_string(item));
		else
			error = -EINVAL;
	}
	if (error)
		log_error("%s: %s", where,
			  joined ? "each item must be a string" : strerror(-error));
	else
		error = config_store(config, key, where, joined);
	free(joined);
	return error;
}

static int store_value(struct config *config, const struct config_key *key, const char *where,
		       struct json_object *value)
{
	bool boolean = key->type == CONFIG_BOOLEAN;
	/* A bare number goes on to be told that it lacks a unit. */
	bool number = key->type == CONFIG_DURATION && json_object_is_type(value, json_type_int);

	if (key->type == CONFIG_LIST && json_object_is_type(value, json_type_array))
		return store_array(config, key, where, value);
	if (boolean ? json_object_is_type(value, json_type_boolean) : is_text(value) || number)
		return config_store(config, key, where, json_object_get_string(value));
	log_error("%s: give %s, not %s", where, boolean ? "true or false" : "a string",
		  json_object_to_json_string(value));
	return -EINVAL;
}

static int refuse_key(const char *where, const char *name)
{
	struct nearest nearest = { .typed = name };

	for (size_t i = 0; i < CONFIG_KEY_COUNT; i++)
		nearest_consider(&nearest, config_keys[i].name);
	if (nearest.name)
		log_error("%s: unknown key; did you mean \"%s\"?", where, nearest.name);
	else
		log_error("%s: unknown key; see 'man gpuring-config' for the keys", where);
	return -EINVAL;
}

static int store_member(struct config *config, struct file *file, const char *at, const char *name,
			struct json_object *value)
{
	const struct config_key *key = config_find_key(name);

	if (!key)
		return refuse_key(place_of(file, at, name).text, name);
	if (file->seen[key - config_keys])
		return refuse(file, at, name, "this key is given twice; remove one");
	file->seen[key - config_keys] = true;
	return store_value(config, key, place_of(file, at, name).text, value);
}

/* Reads `"key": value` and its comma from text that json-c has accepted. */
static int read_member(struct config *config, struct file *file, const char **at)
{
	const char *start = *at;
	struct json_object *name;
	struct json_object *value = nullptr;
	int error = parse_value(file, at, &name);

	if (!error) {
		*at += **at == ':';
		error = parse_value(file, at, &value);
	}
	if (!error)
		error = store_member(config, file, start, json_object_get_string(name), value);
	*at = skip_blanks(*at + (**at == ','));
	json_object_put(name);
	json_object_put(value);
	return error;
}

static int read_settings(struct config *config, struct file *file)
{
	const char *start = skip_blanks(file->text);
	const char *at = start;
	struct json_object *whole;

	if (!*start)
		return 0;

	int error = parse_value(file, &at, &whole);
	json_object_put(whole);
	if (error)
		return error;
	if (*start != '{')
		return refuse(file, start, nullptr,
			      "the settings must be one object, between { and }");
	if (*at)
		return refuse(file, at, nullptr, "there is more text after the closing }");
	/* An object of json-c keeps neither positions nor repeats, so go through it again. */
	for (at = skip_blanks(start + 1); !error && *at != '}';)
		error = read_member(config, file, &at);
	return error;
}

/* Returns NULL, or what keeps the stream from being the text of a configuration. */
static const char *read_text(FILE *stream, char *text)
{
	size_t length = fread(text, 1, MAX_FILE_BYTES + 1, stream);

	if (ferror(stream))
		return strerror(errno);
	if (length > MAX_FILE_BYTES)
		return "larger than the limit of 64 KiB; is it the right file?";
	if (memchr(text, '\0', length))
		return "not UTF-8 text (UTF-16, perhaps); save it as UTF-8";
	/* json-c wants a comment on the last line to be ended. */
	if (length && text[length - 1] != '\n')
		text[length++] = '\n';
	text[length] = '\0';
	return nullptr;
}

static int load_stream(struct config *config, const char *path, FILE *stream)
{
	char *text = malloc(MAX_FILE_BYTES + sizeof("\n"));
	struct file file = { .path = path, .text = text, .tokener = json_tokener_new() };
	const char *problem = text && file.tokener ? read_text(stream, text) : strerror(ENOMEM);
	int error = -EINVAL;

	if (problem) {
		log_error("%s: %s", path, problem);
	} else if (text) {
		if (text_starts_with(text, TEXT_BYTE_ORDER_MARK))
			file.text += strlen(TEXT_BYTE_ORDER_MARK);
		error = read_settings(config, &file);
	}
	if (file.tokener)
		json_tokener_free(file.tokener);
	free(text);
	return error;
}

int config_load(struct config *config, const char *path)
{
	const char *chosen = path ? path : CONFIG_DEFAULT_PATH;
	FILE *stream = fopen(chosen, "re");
	int error = stream ? 0 : -errno;

	if (!stream) {
		if (error == -ENOENT && !path)
			return 0;
		log_error("%s: cannot read the configuration: %s", chosen, strerror(-error));
		return error;
	}
	error = load_stream(config, chosen, stream);
	fclose(stream);

	const char *socket = getenv("GPURING_SOCKET");
	if (socket && socket[0])
		config->socket[0] = '\0';
	return error;
}
