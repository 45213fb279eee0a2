#include "trace/trace_file.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "exporter/json/line.h"
#include "trace/owned_fd.h"
#include "trace/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define DETAIL_BYTES 5500 /* the longest names with the longest strings */
#define TEXT_LINE_BYTES (DETAIL_BYTES + 400)

static struct {
	pthread_mutex_t lock;
	struct owned_fd fd;
	bool json;
	size_t used;
	char lines[64 * 1024];
} file = { .lock = PTHREAD_MUTEX_INITIALIZER };

static thread_local struct wire_thread thread;
static pid_t pid;

static bool names_json(const char *path)
{
	const char *ending = strrchr(path, '.');

	return ending && (!strcmp(ending, ".jsonl") || !strcmp(ending, ".json"));
}

/* Whole lines in one append, so that the processes of a program can share the file. */
static void write_lines(void)
{
	for (size_t done = 0; done < file.used && owned_fd_is_valid(&file.fd);) {
		ssize_t length = write(file.fd.number, file.lines + done, file.used - done);

		if (length < 0 && errno != EINTR) {
			log_error("the trace file ends here: %s", strerror(errno));
			file.fd.number = -1;
		}
		done += length > 0 ? (size_t)length : 0;
	}
	file.used = 0;
}

int trace_file_open(const char *path)
{
	pid = getpid();
	file.json = names_json(path);

	int fd = strcmp(path, "-") ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)
				   : STDERR_FILENO;
	if (!owned_fd_take(&file.fd, fd)) {
		int error = errno;

		log_error("GPURING_TRACE_FILE: %s: %s", path, strerror(error));
		return -error;
	}
	if (file.json && !file.fd.identity.st_size) {
		file.used = (size_t)(line_put_header(file.lines) - file.lines);
		write_lines();
	}
	return 0;
}

static int print_argument(char *text, size_t text_bytes, const struct event_argument *argument)
{
	switch (argument->type) {
	case EVENT_INT:
		return snprintf(text, text_bytes, " %s=%" PRId64, argument->name, argument->as_int);
	case EVENT_UINT:
		return snprintf(text, text_bytes, " %s=%" PRIu64, argument->name,
				argument->as_uint);
	case EVENT_DOUBLE:
		return snprintf(text, text_bytes, " %s=%g", argument->name, argument->as_double);
	default:
		return snprintf(text, text_bytes, " %s=%s", argument->name, argument->as_string);
	}
}

static void describe(char *text, const struct event *event, gpuring_trace_formatter *formatter)
{
	union gpuring_trace_value values[GPURING_TRACE_MAX_ARGUMENTS] = {};
	size_t used = 0;

	text[0] = '\0';
	for (size_t i = 0; i < event->argument_count; i++) {
		if (formatter)
			memcpy(&values[i], &event->arguments[i].as_uint, sizeof(values[i]));
		else
			used += (size_t)print_argument(text + used, DETAIL_BYTES - used,
						       &event->arguments[i]);
	}
	if (formatter) {
		memcpy(text, " ", sizeof(" "));
		formatter(text + 1, DETAIL_BYTES - 1, values);
	}
}

static char *put_text_line(char *out, const struct event *event, const char *detail)
{
	uint64_t begin_ns = event->ts_ns - event->dur_ns;
	char line[TEXT_LINE_BYTES];

	snprintf(line, sizeof(line),
		 "%" PRIu64 ".%09" PRIu64 " +%" PRIu64 "ns %" PRId32 " %s #%" PRIu32 " %s%s:%s",
		 begin_ns / NS_PER_S, begin_ns % NS_PER_S, event->dur_ns, event->tid, event->track,
		 event->submission_id, event->kind == EVENT_LOSS ? "lost " : "", event->name,
		 detail);
	text_printable(out, sizeof(line), line);
	out += strlen(out);
	*out++ = '\n';
	return out;
}

void trace_file_put(const struct record *record)
{
	uint64_t words[RECORD_MAX_WORDS];
	struct event_argument arguments[GPURING_TRACE_MAX_ARGUMENTS];
	char detail[DETAIL_BYTES];

	if (!thread.tid)
		thread = writer_describe_thread();

	struct event event = { .pid = pid, .tid = thread.tid, .process = thread.process };
	if (!record_decode(words, record_join(record, words), &event, arguments))
		return;
	/* Outside the lock, because a formatter may use the library. */
	if (!file.json)
		describe(detail, &event, record->formatter);

	pthread_mutex_lock(&file.lock);
	if (sizeof(file.lines) - file.used <
	    (file.json ? line_measure_event(&event) : TEXT_LINE_BYTES))
		write_lines();

	char *out = file.lines + file.used;
	out = file.json ? line_put_event(out, &event) : put_text_line(out, &event, detail);
	file.used = (size_t)(out - file.lines);
	pthread_mutex_unlock(&file.lock);
}

void trace_file_flush(void)
{
	pthread_mutex_lock(&file.lock);
	write_lines();
	pthread_mutex_unlock(&file.lock);
}

void trace_file_forget(void)
{
	pthread_mutex_init(&file.lock, nullptr);
	file.used = 0;
	thread.tid = 0;
	pid = getpid();
}
