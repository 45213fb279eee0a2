/* The lines that an application can also write by itself. */
#include "exporter/json/line.h"

#include "base/clock.h"
#include "exporter/json/names.h"

char *line_put_header(char *out)
{
	out = line_put(out, "{\"type\":\"header\",\"format\":1,\"realtime_offset_ns\":");
	out = json_put_int(out, (int64_t)(clock_ns(CLOCK_REALTIME) - boottime_ns()));
	return line_put(out, "}\n");
}

size_t line_measure_event(const struct event *event)
{
	size_t length = strlen(event->process) + strlen(event->track) + strlen(event->name);

	for (size_t i = 0; i < event->argument_count; i++) {
		const struct event_argument *argument = &event->arguments[i];

		length += strlen(argument->name) + JSON_NUMBER_BYTES;
		if (argument->type == EVENT_STRING)
			length += strlen(argument->as_string);
	}
	return LINE_FIXED_BYTES + JSON_STRING_BYTES(length);
}

static char *put_argument(char *out, const struct event_argument *argument)
{
	out = line_put(line_put_text(out, ",", argument->name), ":");
	switch (argument->type) {
	case EVENT_INT:
		return json_put_int(out, argument->as_int);
	case EVENT_UINT:
		return json_put_uint(out, argument->as_uint);
	case EVENT_DOUBLE:
		return json_put_exact(out, argument->as_double);
	default:
		return json_put_string(out, argument->as_string);
	}
}

char *line_put_event(char *out, const struct event *event)
{
	out = line_put_text(out, "{\"type\":", json_event_type(event->kind));
	out = line_put_interval(out, event->ts_ns, event->dur_ns);
	out = json_put_int(line_put(out, ",\"pid\":"), event->pid);
	out = json_put_int(line_put(out, ",\"tid\":"), event->tid);
	out = line_put_text(out, ",\"process\":", event->process);
	out = line_put_text(out, ",\"track\":", event->track);
	out = line_put_text(out, ",\"name\":", event->name);
	out = line_put_uint(out, ",\"submission_id\":", event->submission_id);

	char *start = out = line_put(out, ",\"values\":");
	for (size_t i = 0; i < event->argument_count; i++)
		out = put_argument(out, &event->arguments[i]);
	return line_put(line_close_list(start, out, "{}"), "}\n");
}
