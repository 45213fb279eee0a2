#include "tests/trace/capture.h"

#include "base/clock.h"
#include "base/text.h"
#include "exporter/collector/collector.h"
#include "tests/unit.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PATIENCE_NS (30 * NS_PER_S)

struct capture capture;
static uint64_t reset_ns;
static struct tally {
	int32_t pid;
	size_t count;
} tallies[64];

static struct tally *tally_of(int32_t pid)
{
	struct tally *tally = tallies;

	while (tally->pid && tally->pid != pid)
		tally++;
	tally->pid = pid;
	return tally;
}

size_t capture_count_of(int32_t pid)
{
	return tally_of(pid)->count;
}

static void print_argument(FILE *text, const struct event_argument *argument)
{
	fprintf(text, "%s%s=", ftell(text) ? " " : "", argument->name);
	if (argument->type == EVENT_INT)
		fprintf(text, "%" PRId64, argument->as_int);
	else if (argument->type == EVENT_UINT)
		fprintf(text, "%" PRIu64, argument->as_uint);
	else if (argument->type == EVENT_DOUBLE)
		fprintf(text, "%g", argument->as_double);
	else
		fputs(argument->as_string, text);
}

static void copy_event(struct captured *copy, const struct event *event)
{
	char *arguments;
	FILE *text = open_memstream(&arguments, &copy->argument_bytes);

	for (size_t i = 0; i < event->argument_count; i++)
		print_argument(text, &event->arguments[i]);
	fclose(text);
	copy->event = *event;
	text_copy(copy->arguments, sizeof(copy->arguments), arguments);
	text_copy(copy->process, sizeof(copy->process), event->process);
	text_copy(copy->track, sizeof(copy->track), event->track);
	text_copy(copy->name, sizeof(copy->name), event->name);
	free(arguments);
}

static void keep(void *, const struct event *event)
{
	size_t cause = 0;

	if (event->kind != EVENT_LOSS) {
		if (capture.count < CAPTURE_MAX_EVENTS)
			copy_event(&capture.events[capture.count], event);
		capture.count++;
		tally_of(event->pid)->count++;
		return;
	}
	while (cause < capture.loss_count && strcmp(capture.losses[cause].name, event->name) != 0)
		cause++;
	if (cause == capture.loss_count)
		copy_event(&capture.losses[capture.loss_count++], event);
	capture.losses[cause].event.dur_ns += event->arguments[0].as_uint;
}

void capture_open_collector(void)
{
	char path[64];

	snprintf(path, sizeof(path), "@gpuring-test-%d", getpid());
	setenv(COLLECTOR_VARIABLE, path, 1);
	unsetenv("GPURING_TRACE_FILE");
	assert_int_equal(collector_open(path, 0600, &capture.source), 0);
	capture_reset();
}

void capture_close(void)
{
	capture.source->close(capture.source);
	capture.source = nullptr;
}

void capture_reset(void)
{
	capture.count = capture.loss_count = 0;
	memset(tallies, 0, sizeof(tallies));
	reset_ns = boottime_ns();
}

void capture_drain(bool last)
{
	capture.source->drain(capture.source, keep, nullptr, last);
}

void capture_step(void)
{
	struct pollfd input = { .fd = capture.source ? capture.source->fd : -1, .events = POLLIN };

	assert_true(boottime_ns() - reset_ns < PATIENCE_NS);
	if (poll(&input, 1, 2) > 0 && capture.source)
		capture_drain(false);
}

uint64_t capture_lost(const char *cause)
{
	uint64_t count = 0;

	for (size_t i = 0; i < capture.loss_count; i++)
		if (!cause || !strcmp(capture.losses[i].name, cause))
			count += capture.losses[i].event.dur_ns;
	return count;
}

uint64_t captured_number(const struct captured *captured, const char *name)
{
	const char *found = strstr(captured->arguments, name);

	return found ? strtoull(found + strlen(name) + 1, nullptr, 10) : UINT64_MAX;
}
