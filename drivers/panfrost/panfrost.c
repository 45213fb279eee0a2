/* Mali counters through panfrost's ioctls: owning them, dumping them and recovering. */
#include "base/array.h"
#include "base/clock.h"
#include "base/file.h"
#include "drivers/node.h"
#include "drivers/panfrost/clock.h"
#include "drivers/panfrost/fields.h"
#include "drivers/panfrost/uapi.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* A 32-bit count of cycles lasts this long at 1.4 GHz, and may then wrap unseen. */
#define LONGEST_INTERVAL_NS (3 * NS_PER_S)
/* The GPU samples early in the call. A long call was waiting for the caches, or for a CPU. */
#define LATEST_SAMPLE_NS (50 * NS_PER_US)

struct panfrost {
	int fd;
	int switch_error;
	bool has_clock;
	struct mali_clock clock;
	uint64_t last_ns;	   /* when the counters were last cleared */
	uint64_t last_earliest_ns; /* and the earliest that it can have been */
	uint32_t *buffers;
	uint32_t *dump;
	uint32_t *previous_dump;
	struct dump_layout layout;
};

static int read_params(const struct source *source, struct mali_params *params)
{
	const struct {
		enum panfrost_param param;
		uint64_t *value;
	} wanted[] = {
		{ PANFROST_PARAM_PRODUCT_ID, &params->product_id },
		{ PANFROST_PARAM_SHADER_PRESENT, &params->shader_present },
		{ PANFROST_PARAM_L2_PRESENT, &params->l2_present },
		{ PANFROST_PARAM_L2_FEATURES, &params->l2_features },
		{ PANFROST_PARAM_MEM_FEATURES, &params->mem_features },
	};
	int fd = node_open(source);
	int error = MIN(fd, 0);

	for (size_t i = 0; i < ARRAY_SIZE(wanted) && !error; i++) {
		struct panfrost_get_param query = { .param = wanted[i].param };

		error = node_call(fd, PANFROST_GET_PARAM, &query);
		*wanted[i].value = query.value;
	}
	file_close(&fd);
	return error;
}

static int panfrost_open(struct source *source)
{
	struct mali_params params;
	struct panfrost *mali = calloc(1, sizeof(*mali));

	if (!mali)
		return -ENOMEM;
	source->state = mali;
	source->min_period_ns = 100 * NS_PER_US;
	source->max_period_ns = NS_PER_S;
	mali->fd = mali->clock.fd = -1;

	int error = read_params(source, &params);
	if (error) {
		for (enum gpuring_feed feed = GPURING_FEED_COUNTERS; feed <= GPURING_FEED_CORES;
		     feed++)
			snprintf(source->feeds[feed].note, SOURCE_TEXT_BYTES,
				 "cannot use /dev/dri/renderD%d: %s; "
				 "run the sampler as root or as its service",
				 source->gpu->render_minor, strerror(-error));
		return 0;
	}
	mali->has_clock = mali_clock_open(&mali->clock, source->gpu);
	file_close(&mali->clock.fd);
	panfrost_describe(source, &params, mali->has_clock, &mali->layout);
	mali->buffers = calloc(2 * mali->layout.words, sizeof(uint32_t));
	source->out_of_memory |= !mali->buffers;
	return 0;
}

static void panfrost_close(struct source *source)
{
	struct panfrost *mali = source->state;

	free(mali->buffers);
	free(mali);
}

static enum gpuring_cause explain_switch(struct source *source, int switch_error)
{
	const char *reason = switch_error == -EPERM ? "the setting set_switches forbids setting it"
			     : switch_error	    ? strerror(-switch_error)
						    : "something turned it off";

	return source_fail(
		source, GPURING_CAUSE_DENIED,
		"panfrost's unstable_ioctls switch is off (%s); let the sampler set it, or "
		"boot with panfrost.unstable_ioctls=1",
		reason);
}

static enum gpuring_cause explain(struct source *source, int error)
{
	struct panfrost *mali = source->state;

	switch (-error) {
	case ENOSYS:
		return explain_switch(source, mali->switch_error);
	case EBUSY:
		return source_fail(
			source, GPURING_CAUSE_TAKEN,
			"another program holds the counters (pps-producer?); retrying until "
			"it lets go");
	case EINTR:
		return source_fail(source, GPURING_CAUSE_INTERRUPTED, "a signal cost one sample");
	case ETIMEDOUT:
		return source_fail(source, GPURING_CAUSE_TIMEOUT,
				   "the GPU did not answer within a second; retrying (see dmesg)");
	case EAGAIN:
	case EIO:
		return source_fail(source, GPURING_CAUSE_GPU_RESET,
				   "the GPU was reset (see dmesg); enabling the counters again");
	case ENODEV:
	case ENOENT:
	case ENXIO:
		file_close(&mali->fd);
		return source_fail(source, GPURING_CAUSE_UNPLUGGED,
				   "the driver is unbound; waiting for it to come back");
	default:
		return source_fail(source, GPURING_CAUSE_ERROR,
				   "the kernel refused the counters: %s; retrying",
				   strerror(-error));
	}
}

static int set_enabled(const struct panfrost *mali, bool enabled)
{
	return node_call(mali->fd, PANFROST_ENABLE, &(struct panfrost_enable){ .enable = enabled });
}

static enum gpuring_cause panfrost_configure(struct source *source, uint64_t, bool restart)
{
	struct panfrost *mali = source->state;

	if (!restart)
		return GPURING_CAUSE_NONE;

	/* A switch that we cannot read or write may be on all the same: the kernel will say. */
	mali->switch_error = source->host->hold_switch(source->gpu, SWITCH_UNSTABLE_IOCTLS);
	if (mali->fd >= 0)
		set_enabled(mali, false); /* to an owner, enabling again does nothing */
	else
		mali->fd = node_open(source);
	if (mali->fd < 0)
		return explain(source, mali->fd);
	if (mali->has_clock)
		mali_clock_open(&mali->clock, source->gpu);
	memset(mali->buffers, 0, 2 * mali->layout.words * sizeof(uint32_t));
	mali->dump = mali->buffers;
	mali->previous_dump = mali->buffers + mali->layout.words;

	mali->last_earliest_ns = boottime_ns();
	int error = set_enabled(mali, true);
	mali->last_ns = boottime_ns();
	return error ? explain(source, error) : GPURING_CAUSE_NONE;
}

static void add_dump(struct source *source, enum dump_state state, uint64_t before_ns,
		     uint64_t after_ns)
{
	struct panfrost *mali = source->state;
	const struct source_feed *cores = &source->feeds[GPURING_FEED_CORES];
	uint64_t *totals = source->feeds[GPURING_FEED_COUNTERS].values;
	uint64_t now_ns = before_ns + MIN((after_ns - before_ns) / 2, LATEST_SAMPLE_NS);
	uint32_t *dump = mali->dump;

	if (state == DUMP_COUNTED)
		dump_accumulate(&mali->layout, dump, totals,
				cores->wanted ? cores->values : nullptr);
	if (mali->has_clock)
		mali_clock_account(&mali->clock, now_ns - mali->last_ns,
				   after_ns - mali->last_earliest_ns,
				   dump_active_cycles(&mali->layout, dump),
				   &totals[COLUMN_CLOCK_CYCLES], &totals[COLUMN_BUSY_NS]);
	mali->last_ns = now_ns;
	mali->last_earliest_ns = before_ns;
	mali->dump = mali->previous_dump;
	mali->previous_dump = dump;
	source->sink->publish(source, now_ns);
}

static enum gpuring_cause panfrost_sample(struct source *source)
{
	struct panfrost *mali = source->state;
	uint64_t before_ns = boottime_ns();
	int error = node_call(mali->fd, PANFROST_DUMP,
			      &(struct panfrost_dump){ .buffer = (uintptr_t)mali->dump });
	uint64_t after_ns = boottime_ns();

	if (error)
		return explain(source, error);

	enum dump_state state = dump_inspect(&mali->layout, mali->dump, mali->previous_dump);
	if (state == DUMP_UNCONFIGURED)
		return explain(source, -EIO);
	if (state == DUMP_SATURATED || before_ns - mali->last_ns > LONGEST_INTERVAL_NS)
		return source_fail(source, GPURING_CAUSE_OVERFLOW,
				   "a 32-bit counter may have run over; use a shorter period");
	add_dump(source, state, before_ns, after_ns);
	return GPURING_CAUSE_NONE;
}

static bool panfrost_glance(struct source *source)
{
	return mali_clock_has_changed(&((struct panfrost *)source->state)->clock);
}

static void panfrost_stop(struct source *source)
{
	struct panfrost *mali = source->state;

	if (mali->fd >= 0)
		set_enabled(mali, false);
	file_close(&mali->fd);
	file_close(&mali->clock.fd);
	source->host->release_switch(source->gpu, SWITCH_UNSTABLE_IOCTLS);
}

const struct source_ops panfrost_source = {
	.driver = "panfrost",
	.feeds = 1U << GPURING_FEED_COUNTERS | 1U << GPURING_FEED_CORES,
	.open = panfrost_open,
	.close = panfrost_close,
	.configure = panfrost_configure,
	.sample = panfrost_sample,
	.stop = panfrost_stop,
	.glance = panfrost_glance,
};
