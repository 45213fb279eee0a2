/* A GPU that runs lists of timestamp writes and copies when the test says so. */
#pragma once

#include <gpuring-trace.h>

#define FAKE_MAX_COMMANDS 2048
#define FAKE_STEP_NS 1000      /* from one write to the next */
#define FAKE_PIPE_DEPTH_NS 300 /* how much later the end of the pipe is */

struct fake_commands {
	struct fake_command {
		uint64_t *to;
		const uint64_t *from; /* NULL for a write of the clock */
		bool end_of_pipe;
	} list[FAKE_MAX_COMMANDS];
	size_t count;
};

/* The flush data. */
struct fake_fence {
	int status; /* what reading returns */
	int releases;
};

extern int fake_gpu_live_storages;

struct gpuring_trace_queue_options fake_gpu_describe(void);

/* The first write happens at `ticks`. */
void fake_gpu_run(const struct fake_commands *commands, uint64_t ticks);
