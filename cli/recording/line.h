/* One line of a recording, taken apart: its plain members, and those of its "values". */
#pragma once

#include <json.h>
#include <stddef.h>
#include <stdint.h>

#define LINE_MAX_MEMBERS 64
#define LINE_MAX_VALUES 8192

enum member_type {
	MEMBER_NULL,
	MEMBER_WHOLE, /* not negative; `number` is set too */
	MEMBER_NUMBER,
	MEMBER_TEXT,
	MEMBER_BOOL, /* in `whole` */
	MEMBER_OTHER,
};

struct member {
	const char *key;
	size_t key_length;
	enum member_type type;
	double number;
	uint64_t whole;
	const char *text;
	size_t text_length;
};

struct members {
	struct member *items;
	size_t count;
};

struct line {
	struct members members;
	struct members values;
	json_object *tree; /* only after line_parse() */
	json_tokener *tokener;
	struct member member_room[LINE_MAX_MEMBERS];
	struct member value_room[LINE_MAX_VALUES];
};

enum line_result {
	LINE_WHOLE,
	LINE_UNFINISHED, /* the beginning of an object */
	LINE_DAMAGED,
};

struct line *line_open(void);
void line_close(struct line *line);

/*
 * The fast way, for lines as gpuring writes samples and events: no blanks, escapes or other
 * nesting. `text[length]` must be a newline or a NUL. It changes `text` only if it returns true.
 */
bool line_scan(struct line *line, char *text, size_t length);

/* Any line, through json-c. `problem` says what is wrong with it. */
enum line_result line_parse(struct line *line, const char *text, size_t length,
			    const char **problem);

/* The members of a json-c object, as many as fit. */
struct members line_list_members(json_object *object, struct member *room, size_t capacity);

/* The last of that key, as in json-c; NULL if there is none. */
const struct member *members_find(const struct members *members, const char *key);

static inline bool member_is_number(const struct member *member)
{
	return member->type == MEMBER_WHOLE || member->type == MEMBER_NUMBER;
}
