/* The device and processes feeds of any GPU, from fdinfo and sysfs. */
#include "base/clock.h"
#include "drivers/usage/clocks.h"
#include "drivers/usage/heat.h"
#include "drivers/usage/load.h"
#include "drivers/usage/power.h"
#include "drivers/usage/survey.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define MIN_PERIOD_NS (100 * NS_PER_MS)
/* Any longer, and a new client would be found late and a short-lived one never. */
#define MAX_PERIOD_NS NS_PER_S

struct usage {
	struct survey survey;
	struct ledger ledger;
	struct load_fields device_fields;
	struct load_fields process_fields;
	struct clocks clocks;
	struct power power;
	struct heat heat;
	uint64_t sampled_ns;
	bool was_bound;
	bool holds_switch;
	bool kernel_counts;
	struct drm_client clients[DRM_CLIENTS_MAX];
};

static bool is_bound(const struct gpu *gpu)
{
	char link[SYSFS_PATH_BYTES];
	struct stat status;

	snprintf(link, sizeof(link), "%s/driver", gpu->sysfs);
	return stat(link, &status) == 0;
}

static bool has_clients(const struct source *source)
{
	return source->feeds[GPURING_FEED_PROCESSES].field_count;
}

static int scan(struct source *source, struct look *look)
{
	struct usage *usage = source->state;

	*look = (struct look){ .clients = usage->clients, .start_ns = boottime_ns() };

	int count = source->host->scan_clients(source->gpu, usage->clients, DRM_CLIENTS_MAX);
	if (count < 0)
		return count;
	look->end_ns = boottime_ns();
	look->complete = !count || usage->clients[count - 1].pid != DRM_CLIENTS_UNSEEN;
	look->client_count = (size_t)count - !look->complete;
	return 0;
}

static int usage_open(struct source *source)
{
	struct usage *usage = calloc(1, sizeof(*usage));
	struct look look = {};

	if (!usage)
		return -ENOMEM;
	source->state = usage;
	source->min_period_ns = MIN_PERIOD_NS;
	source->max_period_ns = MAX_PERIOD_NS;
	usage->was_bound = is_bound(source->gpu);

	/* A scan that fails leaves the look incomplete, and the notes say that. */
	if (source->gpu->render_minor != GPU_NO_NODE)
		scan(source, &look);
	survey_take(&usage->survey, source, &look);

	const struct fdinfo *layout = &usage->survey.layout;
	usage->ledger.layout = layout;
	usage->ledger.absent_means_idle = usage->survey.absent_means_idle;
	load_add_fields(&usage->device_fields, source, GPURING_FEED_DEVICE, layout);
	load_add_fields(&usage->process_fields, source, GPURING_FEED_PROCESSES, layout);
	clocks_open(&usage->clocks, source,
		    layout->top_clock_hz == FDINFO_ABSENT ? NAN : (double)layout->top_clock_hz);
	power_open(&usage->power, source);
	heat_open(&usage->heat, source);
	return 0;
}

static void usage_close(struct source *source)
{
	struct usage *usage = source->state;

	ledger_free(&usage->ledger);
	free(usage);
}

/* A read would also call off a suspend that has begun. */
static bool must_not_read(const struct usage *usage)
{
	return usage->survey.reading_wakes &&
	       (usage->power.state == POWER_SUSPENDED || usage->power.state == POWER_SUSPENDING);
}

static int look_at_clients(struct source *source, bool baseline)
{
	struct usage *usage = source->state;
	struct look look;

	if (must_not_read(usage)) {
		ledger_sleep(&usage->ledger, boottime_ns(), baseline);
		return 0;
	}

	int error = scan(source, &look);
	look.kernel_counts = usage->kernel_counts;
	look.baseline = baseline;
	return error ? error : ledger_update(&usage->ledger, &look);
}

/* The first step of every sample. */
static enum gpuring_cause update_load(struct source *source, bool baseline)
{
	struct usage *usage = source->state;

	if (usage->was_bound && !is_bound(source->gpu))
		return source_fail(source, GPURING_CAUSE_UNPLUGGED, "the driver was unbound");
	power_sample(&usage->power, source);
	if (!has_clients(source))
		return GPURING_CAUSE_NONE;

	bool kernel_counted = usage->kernel_counts;
	usage->kernel_counts = survey_kernel_counts(&usage->survey, source->gpu);
	if (kernel_counted && !usage->kernel_counts && !baseline)
		return source_fail(source, GPURING_CAUSE_DENIED,
				   "another program turned the profiling switch off");

	int error = look_at_clients(source, baseline);
	if (error)
		return source_fail(source, GPURING_CAUSE_ERROR, "cannot list the GPU's clients: %s",
				   strerror(-error));
	load_set_values(&usage->device_fields, source, &usage->ledger.device);
	return GPURING_CAUSE_NONE;
}

static enum clock_state clock_state(const struct usage *usage)
{
	if (must_not_read(usage))
		return CLOCK_UNREADABLE;
	return usage->power.state == POWER_SUSPENDED ? CLOCK_STOPPED : CLOCK_RUNNING;
}

/* They are read even if only rows are wanted, so that the device feed can join at any time. */
static void read_sensors(struct source *source, uint64_t interval_ns)
{
	struct usage *usage = source->state;

	clocks_sample(&usage->clocks, source, clock_state(usage), interval_ns);
	heat_sample(&usage->heat, source, interval_ns);
}

static void publish_rows(struct source *source)
{
	struct usage *usage = source->state;

	for (size_t i = 0; i < usage->ledger.account_count; i++) {
		struct account *account = &usage->ledger.accounts[i];
		const struct source_owner owner = { .id = account->id,
						    .pid = account->pid,
						    .gone = account->gone,
						    .name = account->name,
						    .cgroup = account->cgroup };

		load_set_values(&usage->process_fields, source, &account->tally);
		source->sink->publish_row(source, &owner);
	}
}

static enum gpuring_cause usage_sample(struct source *source)
{
	struct usage *usage = source->state;
	enum gpuring_cause cause = update_load(source, false);

	if (cause)
		return cause;

	uint64_t now_ns = boottime_ns();
	read_sensors(source, now_ns - usage->sampled_ns);
	usage->sampled_ns = now_ns;
	if (source->feeds[GPURING_FEED_PROCESSES].wanted)
		publish_rows(source);
	ledger_drop_gone(&usage->ledger);
	source->sink->publish(source, usage->sampled_ns);
	return GPURING_CAUSE_NONE;
}

/* Without the switch there is no busy time, but all the rest still works. */
static void hold_switch(struct source *source)
{
	struct usage *usage = source->state;

	if (!usage->survey.profiling_bit || !usage->survey.layout.engine_count)
		return;

	int error = source->host->hold_switch(source->gpu, SWITCH_PROFILING);
	usage->holds_switch = true; /* even a failed hold is released */
	if (error && !survey_kernel_counts(&usage->survey, source->gpu))
		survey_explain_switch(source, error);
}

static enum gpuring_cause usage_configure(struct source *source, uint64_t, bool restart)
{
	struct usage *usage = source->state;
	struct source_feed *rows = &source->feeds[GPURING_FEED_PROCESSES];
	bool rows_begin = rows->wanted && rows->lapsed;

	if (restart)
		hold_switch(source);

	/* New rows count from this moment, so what came before goes to the device alone. */
	enum gpuring_cause cause =
		restart || rows_begin ? update_load(source, restart) : GPURING_CAUSE_NONE;
	if (cause)
		return cause;
	if (restart) {
		usage->sampled_ns = boottime_ns();
		read_sensors(source, 0);
	}
	if (rows_begin)
		ledger_renew_accounts(&usage->ledger);
	rows->lapsed = !rows->wanted;
	return GPURING_CAUSE_NONE;
}

static void usage_stop(struct source *source)
{
	struct usage *usage = source->state;

	if (usage->holds_switch)
		source->host->release_switch(source->gpu, SWITCH_PROFILING);
	usage->holds_switch = false;
	kept_close(&usage->survey.profiling);
	clocks_close_files(&usage->clocks);
	kept_close(&usage->power.file);
	heat_close_files(&usage->heat);
}

const struct source_ops usage_source = {
	.feeds = 1U << GPURING_FEED_DEVICE | 1U << GPURING_FEED_PROCESSES,
	.open = usage_open,
	.close = usage_close,
	.configure = usage_configure,
	.sample = usage_sample,
	.stop = usage_stop,
};
