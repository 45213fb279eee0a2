/*
 * Files of sysfs and procfs whose text changes with the model. In the board's folder each holds
 * one line, "@live NAME GPU [NUMBER...]"; a reader gets the present text in its place. Any other
 * content is served as it is, so replacing a live file is an ordinary write to the folder.
 */
#pragma once

#include "sim/model/state.h"

#define LIVE_MARK "@live "
/* A folder with a file for each GPU: what a program reads about its own open node. */
#define LIVE_IDLE_FDINFO "idle-fdinfo"
#define LIVE_LINE_BYTES 128
#define LIVE_TEXT_BYTES 2048

/* Returns the text's length, or the negative errno of reading. Takes the lock. */
int live_read(struct sim_board *board, const char *line, char text[LIVE_TEXT_BYTES]);

/* Returns 0, or the negative errno of writing. Takes the lock. */
int live_write(struct sim_board *board, const char *line, const char *text);

/* The numbers after "@live fdinfo GPU". */
struct live_client {
	uint64_t id;
	uint64_t percent; /* of the GPU's jobs */
	uint64_t memory_kib;
	uint64_t earlier_job_ns[JOB_STAGES]; /* the GPU's, when the client opened it */
};

struct live_text {
	char *text;
	size_t length;
};

[[gnu::format(printf, 2, 3)]]
void live_print(struct live_text *out, const char *format, ...);

void fdinfo_print(struct live_text *out, const struct sim_gpu *gpu,
		  const struct live_client *client);
