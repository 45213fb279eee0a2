/* A buffer that the kernel writes perf records to. */
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

#define PERF_RECORD_MAX_WORDS 16

struct perf_buffer {
	int fd; /* readable when a quarter full */
	struct perf_event_mmap_page *control;
	size_t map_bytes;
	uint64_t head;
	uint64_t tail;
	bool was_full; /* when it last held anything */
};

struct perf_record {
	struct perf_event_header header;
	uint64_t words[PERF_RECORD_MAX_WORDS];
};

/* Owned by an idle event of our own, since one of the target's would hang up when that exits. */
int perf_buffer_open(struct perf_buffer *buffer, int cpu, size_t data_bytes);

/* Sends the records of an event on the same CPU here. */
int perf_buffer_attach(const struct perf_buffer *buffer, int event_fd);

/* Takes note of what is there now. Returns whether any of it is unread. */
bool perf_buffer_look(struct perf_buffer *buffer);

/* Copies the oldest record noted, cut to fit, and leaves it in place. */
bool perf_buffer_peek(const struct perf_buffer *buffer, struct perf_record *record);

void perf_buffer_consume(struct perf_buffer *buffer, const struct perf_record *record);

/* Accepts a zeroed buffer, and leaves one. */
void perf_buffer_close(struct perf_buffer *buffer);
