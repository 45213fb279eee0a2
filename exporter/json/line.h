/* The pieces that every line is made of. Each writes at `out` and returns the end. */
#pragma once

#include "exporter/json/encode.h"
#include "exporter/output.h"

/* Room for the fixed keys and the numbers of one line, or of one field's description. */
#define LINE_FIXED_BYTES 512

/* JSON that needs no escaping. For a literal, this compiles to a store or two. */
static inline char *line_put(char *out, const char *json)
{
	return mempcpy(out, json, strlen(json));
}

static inline char *line_put_uint(char *out, const char *prefix, uint64_t value)
{
	return json_put_uint(line_put(out, prefix), value);
}

static inline char *line_put_text(char *out, const char *prefix, const char *text)
{
	return json_put_string(line_put(out, prefix), text);
}

static inline char *line_put_interval(char *out, uint64_t ts_ns, uint64_t dur_ns)
{
	return line_put_uint(line_put_uint(out, ",\"ts_ns\":", ts_ns), ",\"dur_ns\":", dur_ns);
}

/* Ends a list whose items were each written with a comma before them, from `start`. */
static inline char *line_close_list(char *start, char *out, const char brackets[2])
{
	out += out == start;
	*start = brackets[0];
	*out++ = brackets[1];
	return out;
}

/* These three are in the library gpuring_json, and need no sink. A header fits LINE_FIXED_BYTES. */
char *line_put_header(char *out);
size_t line_measure_event(const struct event *event);
char *line_put_event(char *out, const struct event *event);

/* `streams` has one for each feed of a GPU, NULL for those not recorded. */
void line_write_gpu(struct sink *sink, const struct gpuring_gpu *gpu,
		    const struct stream *const streams[GPURING_FEED_COUNT]);
