#include "sim/model/live.h"

#include "base/array.h"
#include "base/clock.h"
#include "sim/model/drm.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct live_file {
	const char *name; /* ends at a space */
	struct sim_gpu *gpu;
	struct live_client client;
};

static uint64_t next_number(const char **text)
{
	char *end;
	uint64_t number = strtoull(*text, &end, 10);

	*text = end;
	return number;
}

static int parse_line(struct sim_state *state, const char *line, struct live_file *file)
{
	file->name = line + strlen(LIVE_MARK);
	line = file->name + strcspn(file->name, " ");

	uint64_t gpu = next_number(&line);
	if (gpu >= state->gpu_count)
		return -ENODEV;
	file->gpu = &state->gpus[gpu];
	file->client.id = next_number(&line);
	file->client.percent = next_number(&line);
	file->client.memory_kib = next_number(&line);
	for (size_t stage = 0; stage < JOB_STAGES; stage++)
		file->client.earlier_job_ns[stage] = next_number(&line);
	return 0;
}

static bool is(const struct live_file *file, const char *name)
{
	return strncmp(file->name, name, strlen(name)) == 0 && file->name[strlen(name)] == ' ';
}

void live_print(struct live_text *out, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	int length = vsnprintf(out->text + out->length, LIVE_TEXT_BYTES - out->length, format,
			       arguments);
	va_end(arguments);
	out->length = MIN(out->length + (size_t)length, LIVE_TEXT_BYTES - 1);
}

static int print_file(struct sim_board *board, const struct live_file *file, struct live_text *out)
{
	struct sim_gpu *gpu = file->gpu;

	if (is(file, "unstable_ioctls")) {
		live_print(out, "%c\n", board->state->unstable_ioctls ? 'Y' : 'N');
	} else if (is(file, "temp")) {
		live_print(out, "%" PRId32 "\n", gpu->millicelsius);
	} else if (is(file, "runtime_status")) {
		sim_drm_reap(board);
		live_print(out, "%s\n", gpu->timeline.powered ? "active" : "suspended");
	} else if (is(file, "runtime_active_time")) {
		sim_drm_reap(board);
		live_print(out, "%" PRIu64 "\n", gpu->timeline.powered_ns / NS_PER_MS);
	} else if (is(file, "fdinfo")) {
		sim_advance(board, gpu);
		fdinfo_print(out, gpu, &file->client);
	} else if (!gpu->bound) {
		return -ENODEV;
	} else if (is(file, "cur_freq")) {
		live_print(out, "%" PRIu64 "\n", gpu->timeline.clock_hz);
	} else if (is(file, "max_freq")) {
		live_print(out, "%" PRIu64 "\n", sim_clock_limit_hz(gpu));
	} else if (is(file, "cur_state")) {
		live_print(out, "%" PRIu32 "\n", gpu->cooling_state);
	} else if (is(file, "profiling")) {
		live_print(out, "%" PRIu32 "\n", gpu->profiling);
	} else {
		return -ENODATA;
	}
	return (int)out->length;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): written through `out` */
int live_read(struct sim_board *board, const char *line, char text[LIVE_TEXT_BYTES])
{
	struct live_text out = { text, 0 };
	struct live_file file;
	int error = parse_line(board->state, line, &file);

	if (error)
		return error;
	sim_lock(board);
	int length = print_file(board, &file, &out);
	sim_unlock(board);
	return length;
}

static int parse_bool(const char *text)
{
	if (!*text || !strchr("YyTt1NnFf0", *text))
		return -EINVAL;
	return strchr("YyTt1", *text) != nullptr;
}

static int write_profiling(struct sim_board *board, struct sim_gpu *gpu, const char *text)
{
	int value = parse_bool(text);

	if (gpu->hardware.driver == SIM_PANTHOR) {
		char *end;
		unsigned long mask = strtoul(text, &end, 0);

		value = end == text || mask > PANTHOR_PROFILE_ALL ? -EINVAL : (int)mask;
	}
	if (value < 0 || !gpu->bound)
		return gpu->bound ? value : -ENODEV;
	sim_advance(board, gpu);
	gpu->profiling = (uint32_t)value;
	gpu->profiling_writes++;
	sim_apply_controls(gpu);
	return 0;
}

static int write_switch(struct sim_state *state, const char *text)
{
	int value = parse_bool(text);

	/* The kernel is tainted before the value is looked at. */
	state->switch_writes++;
	if (value < 0)
		return value;
	state->unstable_ioctls = value;
	return 0;
}

int live_write(struct sim_board *board, const char *line, const char *text)
{
	struct live_file file;
	int error = parse_line(board->state, line, &file);

	if (error)
		return error;
	sim_lock(board);
	if (is(&file, "unstable_ioctls"))
		error = write_switch(board->state, text);
	else
		error = is(&file, "profiling") ? write_profiling(board, file.gpu, text) : -EIO;
	sim_unlock(board);
	return error;
}
