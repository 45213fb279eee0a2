/* Keeps copies of the events that a source yields. */
#pragma once

#include "exporter/event.h"

#define CAPTURE_MAX_EVENTS 4096

struct captured {
	struct event event; /* without its pointers */
	char process[16];
	char track[64];
	char name[64];
	char arguments[1200]; /* "name=value name=value", as far as it fits */
	size_t argument_bytes;
};

extern struct capture {
	struct event_source *source;
	struct captured events[CAPTURE_MAX_EVENTS]; /* the first ones, losses aside */
	size_t count;				    /* of all */
	struct captured losses[CAPTURE_MAX_EVENTS]; /* one for each cause, with the sum in dur_ns */
	size_t loss_count;
} capture;

/* Opens a collector on a private socket, which this process's library is pointed to. */
void capture_open_collector(void);
void capture_close(void);

/* Forgets all events so far. */
void capture_reset(void);

void capture_drain(bool last);

/* Waits a little for work, and drains. Fails the test after half a minute of such calls. */
void capture_step(void);

/* How many events a process has had, kept or not. */
size_t capture_count_of(int32_t pid);

/* The events lost for that cause, or for any if it is NULL. */
uint64_t capture_lost(const char *cause);

/* An argument's value, or UINT64_MAX if the event has none of that name. */
uint64_t captured_number(const struct captured *captured, const char *name);
