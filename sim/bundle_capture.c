#include "sim/bundle.h"

#include "base/clock.h"
#include "base/log.h"
#include "ring/gpuring.h"

#include <errno.h>
#include <json.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#define DUMP_COUNT 4
#define DUMP_NS (125 * NS_PER_MS)
#define ANSWER_TIMEOUT_MS 5000
#define LARGEST_EXACT 0x1p53

/* The processes feed is never opened, so no name of a process can get in. */
static const char *const feed_names[] = {
	[GPURING_FEED_COUNTERS] = "counters",
	[GPURING_FEED_CORES] = "cores",
	[GPURING_FEED_DEVICE] = "device",
};

static void add_text(json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, json_object_new_string(text));
}

static void add_number(json_object *object, const char *key, double value)
{
	if (fabs(value) < LARGEST_EXACT && value == floor(value))
		json_object_object_add(object, key, json_object_new_int64((int64_t)value));
	else if (isfinite(value))
		json_object_object_add(object, key, json_object_new_double(value));
}

static json_object *add_member(json_object *object, const char *key, json_object *member)
{
	json_object_object_add(object, key, member);
	return member;
}

static void add_state(json_object *object, const struct gpuring_field *field, double position)
{
	const char *name = field->states;

	for (int i = 0; i < position && strchr(name, ' '); i++)
		name = strchr(name, ' ') + 1;
	if (!isnan(position))
		json_object_object_add(object, field->name,
				       json_object_new_string_len(name, (int)strcspn(name, " ")));
}

static json_object *describe_sample(const struct gpuring_reader *reader,
				    const struct gpuring_sample *sample)
{
	json_object *object = json_object_new_object();
	const struct gpuring_field *field;

	add_number(object, "measured_ns", (double)(sample->dur_ns - sample->unmeasured_ns));

	json_object *values = add_member(object, "values", json_object_new_object());
	for (size_t i = 0; (field = gpuring_reader_get_field(reader, i)); i++) {
		if (field->kind == GPURING_KIND_STATE)
			add_state(values, field, sample->values[i]);
		else
			add_number(values, field->name, sample->values[i]);
	}
	return object;
}

struct feed_capture {
	struct gpuring_reader *reader; /* NULL if the feed cannot be read */
	json_object *object;
	uint64_t position_ns;
};

/* The counters' metrics are left out: a replay computes them again. */
static void select_fields(struct feed_capture *capture, const struct gpuring_gpu *gpu,
			  enum gpuring_feed feed)
{
	json_object *constants = add_member(capture->object, "constants", json_object_new_object());
	const struct gpuring_field *field;

	for (size_t i = 0; (field = gpuring_gpu_get_field(gpu, feed, i)); i++) {
		if (field->kind == GPURING_KIND_CONSTANT)
			add_number(constants, field->name, field->constant);
		else if (field->kind != GPURING_KIND_METRIC || feed == GPURING_FEED_DEVICE)
			gpuring_reader_add(capture->reader, field->name);
	}
}

static void start_feed(struct feed_capture *capture, const struct gpuring_gpu *gpu,
		       enum gpuring_feed feed)
{
	const struct gpuring_feed_info *info = gpuring_gpu_get_feed(gpu, feed);

	add_text(capture->object, "note", info->note);
	add_member(capture->object, "intrusive", json_object_new_boolean(info->intrusive));
	if (gpuring_reader_open(gpu, feed, &capture->reader)) {
		capture->reader = nullptr;
		return;
	}
	select_fields(capture, gpu, feed);
	add_member(capture->object, "samples", json_object_new_array());
	if (gpuring_reader_start(capture->reader, DUMP_NS, GPURING_WAKE_NEVER) == 0)
		gpuring_reader_wait(capture->reader, ANSWER_TIMEOUT_MS);
}

/* Takes all that the feed has counted since the previous call. */
static void sample_feed(struct feed_capture *capture, bool keep)
{
	if (gpuring_reader_sync(capture->reader) == 0)
		gpuring_reader_wait(capture->reader, ANSWER_TIMEOUT_MS);
	if (*gpuring_reader_get_message(capture->reader))
		add_text(capture->object, "problem", gpuring_reader_get_message(capture->reader));

	const struct gpuring_sample *sample = gpuring_reader_latest(capture->reader);
	if (!sample || sample->ts_ns == capture->position_ns)
		return;
	capture->position_ns = sample->ts_ns;
	if (keep && sample->type == GPURING_SAMPLE_VALUES)
		json_object_array_add(json_object_object_get(capture->object, "samples"),
				      describe_sample(capture->reader, sample));
}

static json_object *capture_gpu(const struct gpuring_gpu *gpu)
{
	struct feed_capture captures[GPURING_FEED_DEVICE + 1] = {};
	struct timespec pause = timespec_from_ns(DUMP_NS);
	json_object *object = json_object_new_object();

	add_text(object, "driver", gpu->driver);
	add_text(object, "model", gpu->model);
	add_text(object, "name", gpu->device);
	add_member(object, "simulated", json_object_new_boolean(gpu->simulated));
	for (enum gpuring_feed feed = 0; feed <= GPURING_FEED_DEVICE; feed++) {
		captures[feed].object =
			add_member(object, feed_names[feed], json_object_new_object());
		start_feed(&captures[feed], gpu, feed);
	}
	/* Round 0 only lines the feeds up. */
	for (int round = 0; round <= DUMP_COUNT; round++) {
		if (round)
			nanosleep(&pause, nullptr);
		for (enum gpuring_feed feed = 0; feed <= GPURING_FEED_DEVICE; feed++)
			if (captures[feed].reader)
				sample_feed(&captures[feed], round);
	}
	for (enum gpuring_feed feed = 0; feed <= GPURING_FEED_DEVICE; feed++)
		gpuring_reader_close(captures[feed].reader);
	return object;
}

static json_object *capture_board(const struct gpuring_list *list)
{
	json_object *bundle = json_object_new_object();
	const struct gpuring_gpu *gpu;
	struct utsname system;

	add_text(bundle, "type", BUNDLE_TYPE);
	add_number(bundle, "format", BUNDLE_FORMAT);
	add_text(bundle, "version", GPURING_VERSION);
	if (!gpuring_list_get_gpu(list, 0)->simulated && uname(&system) == 0) {
		add_text(bundle, "kernel", system.release);
		add_text(bundle, "machine", system.machine);
	}

	json_object *gpus = add_member(bundle, "gpus", json_object_new_array());
	for (size_t i = 0; (gpu = gpuring_list_get_gpu(list, i)); i++)
		json_object_array_add(gpus, capture_gpu(gpu));
	return bundle;
}

int bundle_capture(const struct gpuring_list *list, const char *path)
{
	if (!list || !gpuring_list_get_gpu(list, 0)) {
		log_error("no bundle was saved: it needs a running sampler that has a GPU");
		return -ENODEV;
	}

	FILE *file = fopen(path, "wxe");
	int error = file ? 0 : -errno;
	if (file) {
		json_object *bundle = capture_board(list);
		int style = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
			    JSON_C_TO_STRING_NOSLASHESCAPE;

		if (fprintf(file, "%s\n", json_object_to_json_string_ext(bundle, style)) < 0)
			error = -errno;
		if (fclose(file) != 0 && !error)
			error = -errno;
		if (error)
			unlink(path);
		json_object_put(bundle);
	}
	if (error)
		log_error("cannot save the bundle %s: %s%s", path, strerror(-error),
			  error == -EEXIST ? "; remove it, or choose another name" : "");
	return error;
}
