#include "exporter/json/values.h"

#include "exporter/json/line.h"
#include "exporter/selection.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

/* Keys are copied in blocks of a fixed size, which is a few vector moves. Most need just one. */
#define KEY_BLOCK_BYTES 32

struct json_column {
	uint32_t position;
	uint16_t key_bytes; /* its key, as ,"NAME": follows the previous column's in `keys` */
	uint16_t kind;
};

int json_values_prepare(struct json_values *table, const struct stream *stream)
{
	size_t key_bytes = KEY_BLOCK_BYTES;

	for (size_t i = 0; i < stream->field_count; i++)
		key_bytes += strlen(",:") + JSON_STRING_BYTES(strlen(stream->fields[i]->name));
	*table = (struct json_values){
		.columns = calloc(stream->field_count + 1, sizeof(*table->columns)),
		.keys = calloc(1, key_bytes),
		.max_bytes = key_bytes + stream->field_count * JSON_NUMBER_BYTES,
	};
	if (!table->columns || !table->keys)
		return -ENOMEM;

	char *key = table->keys;
	for (uint32_t i = 0; i < stream->field_count; i++) {
		const struct gpuring_field *field = stream->fields[i];

		if (field->kind == GPURING_KIND_CONSTANT)
			continue;

		char *end = line_put(line_put_text(key, ",", field->name), ":");
		table->columns[table->count++] =
			(struct json_column){ i, (uint16_t)(end - key), (uint16_t)field->kind };
		table->max_bytes += JSON_STRING_BYTES(strlen(field->states));
		key = end;
	}
	return 0;
}

void json_values_free(struct json_values *table)
{
	free(table->columns);
	free(table->keys);
}

static inline char *put_key(char *out, const char *key, size_t key_bytes)
{
	size_t copied = 0;

	do {
		memcpy(out + copied, key + copied, KEY_BLOCK_BYTES);
		copied += KEY_BLOCK_BYTES;
	} while (__builtin_expect(copied < key_bytes, 0));
	return out + key_bytes;
}

static char *put_state(char *out, const struct gpuring_field *field, double value)
{
	char name[SELECTION_STATE_BYTES];

	return selection_name_state(field, value, name) ? json_put_string(out, name)
							: line_put(out, "null");
}

char *json_values_put(char *out, const struct json_values *table, const struct stream *stream,
		      const double *values)
{
	const struct json_column *end = table->columns + table->count;
	const char *key = table->keys;
	char *start = out;

	for (const struct json_column *next = table->columns; next != end; next++) {
		struct json_column column = *next;
		double value = values[column.position];
		char *after_key = put_key(out, key, column.key_bytes);

		key += column.key_bytes;
		if (__builtin_expect(column.kind == GPURING_KIND_TOTAL && value < JSON_SHORT_LIMIT,
				     1))
			out = json_put_short(after_key, (uint32_t)(int32_t)value);
		else if (!isfinite(value))
			continue;
		else if (column.kind == GPURING_KIND_STATE)
			out = put_state(after_key, stream->fields[column.position], value);
		else
			out = json_put_number(after_key, value);
	}
	return line_close_list(start, out, "{}");
}
