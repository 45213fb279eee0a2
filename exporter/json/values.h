/* A stream's "values" object: the hot path of JSON lines. */
#pragma once

#include "exporter/output.h"

struct json_values {
	struct json_column *columns;
	size_t count;
	size_t max_bytes; /* of the object */
	char *keys;
};

/* Renders each key once. Free the result after a failure too. */
int json_values_prepare(struct json_values *table, const struct stream *stream);
void json_values_free(struct json_values *table);

/* Leaves out constants and unknown values. */
char *json_values_put(char *out, const struct json_values *table, const struct stream *stream,
		      const double *values);
