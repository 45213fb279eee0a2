#include "cli/recording/line.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct line *line_open(void)
{
	struct line *line = calloc(1, sizeof(*line));

	if (!line || !(line->tokener = json_tokener_new())) {
		free(line);
		return nullptr;
	}
	json_tokener_set_flags(line->tokener, JSON_TOKENER_STRICT);
	return line;
}

void line_close(struct line *line)
{
	if (!line)
		return;
	json_object_put(line->tree);
	json_tokener_free(line->tokener);
	free(line);
}

static struct member describe(const char *key, json_object *value)
{
	struct member member = { .key = key, .key_length = strlen(key), .type = MEMBER_OTHER };

	switch (json_object_get_type(value)) {
	case json_type_null:
		member.type = MEMBER_NULL;
		break;
	case json_type_boolean:
		member.type = MEMBER_BOOL;
		member.whole = json_object_get_boolean(value);
		break;
	case json_type_int:
		member.number = json_object_get_double(value);
		member.whole = json_object_get_uint64(value);
		member.type = member.number < 0 ? MEMBER_NUMBER : MEMBER_WHOLE;
		break;
	case json_type_double:
		member.number = json_object_get_double(value);
		member.type = isfinite(member.number) ? MEMBER_NUMBER : MEMBER_OTHER;
		break;
	case json_type_string:
		member.type = MEMBER_TEXT;
		member.text = json_object_get_string(value);
		member.text_length = strlen(member.text);
		break;
	default:
		break;
	}
	return member;
}

struct members line_list_members(json_object *object, struct member *room, size_t capacity)
{
	struct members members = { .items = room };
	struct json_object_iter entry;

	if (!json_object_is_type(object, json_type_object))
		return members;
	json_object_object_foreachC(object, entry)
	{
		if (members.count < capacity)
			room[members.count++] = describe(entry.key, entry.val);
	}
	return members;
}

enum line_result line_parse(struct line *line, const char *text, size_t length,
			    const char **problem)
{
	json_object_put(line->tree);
	json_tokener_reset(line->tokener);
	line->tree = json_tokener_parse_ex(line->tokener, text, (int)length);

	enum json_tokener_error error = json_tokener_get_error(line->tokener);
	json_object *values = json_object_object_get(line->tree, "values");

	line->members = line_list_members(line->tree, line->member_room, LINE_MAX_MEMBERS);
	line->values = line_list_members(values, line->value_room, LINE_MAX_VALUES);
	if (*text == '[')
		*problem = "it is a JSON array; split it into lines with jq -c '.[]'";
	else if (error != json_tokener_success && strstr(text, "}\r{"))
		*problem = "its lines end in CR alone; convert them with tr '\\r' '\\n'";
	else if (text[strspn(text, " \t")] != '{')
		*problem = "it is not a JSON object";
	else if (strcmp(text, "{") == 0)
		*problem = "its objects are spread over lines; join them with jq -c .";
	else if (error == json_tokener_continue)
		*problem = "it stops short of a whole object";
	else if (error != json_tokener_success)
		*problem = json_tokener_error_desc(error);
	else if (json_tokener_get_parse_end(line->tokener) < length)
		*problem = "more follows its object";
	else if (values && !json_object_is_type(values, json_type_object))
		*problem = "its \"values\" is not an object";
	else if (json_object_object_length(line->tree) > LINE_MAX_MEMBERS ||
		 (values && json_object_object_length(values) > LINE_MAX_VALUES))
		*problem = "it is past the limit of 64 keys and 8192 values";
	else
		return LINE_WHOLE;
	return error == json_tokener_continue && *text == '{' ? LINE_UNFINISHED : LINE_DAMAGED;
}

const struct member *members_find(const struct members *members, const char *key)
{
	size_t length = strlen(key);

	for (size_t i = members->count; i-- > 0;)
		if (members->items[i].key_length == length &&
		    memcmp(members->items[i].key, key, length) == 0)
			return &members->items[i];
	return nullptr;
}
