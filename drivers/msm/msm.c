/* Adreno counters through the msm driver: chooses a path, and keeps it programmed. */
#include "drivers/msm/msm.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "drivers/msm/kernel.h"

#include <stdio.h>
#include <stdlib.h>

/* Each change costs every client a gap, so changes that come sooner wait. */
#define CHANGE_EVERY_NS (250 * NS_PER_MS)
#define RETRY_SLOTS_EVERY_NS (5 * NS_PER_S)

int msm_read_upsets(const struct msm *msm, struct msm_upsets *upsets)
{
	int error = msm_get_param(msm->node_fd, MSM_PARAM_SUSPENDS, &upsets->suspends);

	return error ? error : msm_get_param(msm->node_fd, MSM_PARAM_FAULTS, &upsets->faults);
}

/* The driver's version does not reveal the stream; an empty request does, and changes nothing. */
static const struct msm_path *choose_path(const struct msm *msm, int fd, struct source_feed *feed)
{
	struct msm_perfcntr_config nothing = {};

	if (msm->chip.generation == ADRENO_UNKNOWN) {
		snprintf(feed->note, sizeof(feed->note),
			 "%s is of a generation with no counter table; please report its id",
			 msm->chip.model);
		return nullptr;
	}
	if (node_call(fd, MSM_IOCTL_PERFCNTR_CONFIG, &nothing) == 0)
		return &msm_stream_path;
	if (msm->chip.generation == ADRENO_A8XX) {
		snprintf(feed->note, sizeof(feed->note),
			 "the counters of %s need Linux 7.2 or later", msm->chip.model);
		return nullptr;
	}
	feed->intrusive = true;
	text_copy(feed->note, sizeof(feed->note),
		  "each sample is a small job, so samples fall between jobs and the GPU stays "
		  "awake; this path has never run on silicon");
	return &msm_submit_path;
}

static int identify(struct msm *msm, struct source_feed *feed)
{
	struct source *source = msm->source;
	uint64_t chip_id = 0;
	uint64_t top_clock_hz = 0;
	int fd = node_open(source);
	int error = fd < 0 ? fd : msm_get_param(fd, MSM_PARAM_CHIP_ID, &chip_id);

	if (!error)
		error = msm_get_param(fd, MSM_PARAM_MAX_FREQ, &top_clock_hz);
	if (!error) {
		msm->chip = adreno_identify(chip_id);
		text_copy(source->gpu->model, sizeof(source->gpu->model), msm->chip.model);
		msm->path = choose_path(msm, fd, feed);
	}
	if (msm->path)
		msm_add_fields(&msm->tally, &msm->chip, top_clock_hz);
	file_close(&fd);
	return error;
}

static int msm_open(struct source *source)
{
	struct source_feed *feed = &source->feeds[GPURING_FEED_COUNTERS];
	struct msm *msm = malloc(sizeof(*msm));

	if (!msm)
		return -ENOMEM;
	*msm = (struct msm){ .source = source,
			     .node_fd = -1,
			     .tally = { .source = source },
			     .stream = { .fd = -1, .power_fd = -1 } };
	source->state = msm;

	int error = identify(msm, feed);
	if (error)
		snprintf(feed->note, sizeof(feed->note),
			 "cannot ask /dev/dri/renderD%d for its chip: %s; run as root, or in the "
			 "group that owns it",
			 source->gpu->render_minor, strerror(-error));
	text_copy(source->feeds[GPURING_FEED_CORES].note, SOURCE_TEXT_BYTES,
		  "an Adreno's counters are sums over its cores");

	const struct msm_path *path = msm->path ? msm->path : &msm_stream_path;
	source->min_period_ns = path->min_period_ns;
	source->max_period_ns = path->max_period_ns;
	return 0;
}

static void msm_close(struct source *source)
{
	free(source->state);
}

static enum gpuring_cause explain(struct source *source, int error)
{
	switch (-error) {
	case 0:
		return GPURING_CAUSE_NONE;
	case EBUSY:
		return source_fail(source, GPURING_CAUSE_TAKEN,
				   "another program holds the counter stream (pps-producer?); "
				   "retrying until it lets go");
	case E2BIG:
		return source_fail(source, GPURING_CAUSE_TAKEN,
				   "other programs have reserved the counter slots; retrying until "
				   "they let go");
	case EPERM:
		return source_fail(
			source, GPURING_CAUSE_DENIED,
			"the counters need CAP_PERFMON (CAP_SYS_ADMIN before Linux 7.2); "
			"run the sampler as root or as its service");
	case EINVAL:
		return source_fail(source, GPURING_CAUSE_ERROR,
				   "the kernel does not know a request that the counters need; use "
				   "Linux 6.1 or later");
	case ETIMEDOUT:
		return source_fail(source, GPURING_CAUSE_TIMEOUT,
				   "the GPU was awake but gave no sample; starting again");
	case ENOENT:
	case ENODEV:
	case ENXIO:
		return source_fail(source, GPURING_CAUSE_UNPLUGGED, "the GPU's driver was unbound");
	default:
		return source_fail(source, GPURING_CAUSE_ERROR, "cannot read the counters: %s",
				   strerror(-error));
	}
}

static void msm_stop(struct source *source)
{
	struct msm *msm = source->state;

	msm->path->stop(msm);
	file_close(&msm->node_fd);
	/* Queues and buffers went with the node. */
	msm->submit = (struct msm_submit){};
}

/*
 * Without SYSPROF, jobs of other processes clear the totals unless a stream is open (or on a5xx),
 * and a power collapse between frames stops the clock that busy time is measured against.
 */
static bool needs_sysprof(const struct msm *msm)
{
	return msm->path == &msm_stream_path ? msm->chip.collapses
					     : msm->chip.generation != ADRENO_A5XX;
}

static void find_free_slots(struct msm *msm)
{
	tally_free_all_slots(&msm->tally);
	msm->path->limit_slots(msm);
}

static int start(struct msm *msm)
{
	find_free_slots(msm);
	tally_plan(&msm->tally);
	msm->period_ns = msm->wanted_period_ns;
	msm->countable_waits = false;
	if (tally_is_short(&msm->tally))
		source_fail(msm->source, GPURING_CAUSE_TAKEN,
			    "other programs have reserved counter slots, so some values are absent "
			    "until they let go");

	msm->baseline_ns = boottime_ns();
	return msm->tally.planned_count ? msm->path->start(msm) : -E2BIG;
}

static int start_afresh(struct msm *msm)
{
	struct source *source = msm->source;

	msm_stop(source);
	msm->node_fd = node_open(source);
	if (msm->node_fd < 0)
		return msm->node_fd;

	int error = needs_sysprof(msm) ? source->host->set_sysprof(msm->node_fd) : 0;
	if (!error)
		error = start(msm);
	msm->tally.published_ns = source->baseline_ns = msm->baseline_ns;
	return error;
}

static bool change_is_due(const struct msm *msm)
{
	bool period_differs =
		msm->path == &msm_stream_path && msm->period_ns != msm->wanted_period_ns;
	uint64_t now_ns = boottime_ns();

	if (period_differs || msm->countable_waits)
		return now_ns >= msm->changed_ns + CHANGE_EVERY_NS;
	return now_ns >= msm->baseline_ns + RETRY_SLOTS_EVERY_NS && tally_is_short(&msm->tally);
}

static enum gpuring_cause msm_sample(struct source *source)
{
	struct msm *msm = source->state;
	int error = msm->path->sample(msm);

	if (error || !change_is_due(msm))
		return explain(source, error);
	msm->path->stop(msm);
	error = start(msm);
	msm->changed_ns = msm->baseline_ns;
	if (!error)
		tally_publish(&msm->tally, msm->baseline_ns, GPURING_CAUSE_RECONFIGURED);
	return explain(source, error);
}

static enum gpuring_cause msm_configure(struct source *source, uint64_t period_ns, bool restart)
{
	struct msm *msm = source->state;

	msm->wanted_period_ns = period_ns;
	if (restart)
		return explain(source, start_afresh(msm));
	return change_is_due(msm) ? msm_sample(source) : GPURING_CAUSE_NONE;
}

static int msm_add_countable(struct source *source, const char *name)
{
	struct msm *msm = source->state;
	struct adreno_countable countable;

	if (!adreno_find_countable(msm->chip.generation, name, &countable)) {
		source_fail(
			source, GPURING_CAUSE_ERROR,
			"%s has no counter named %s; `gpuring list --countables` shows the names",
			msm->chip.model, name);
		return -ENOENT;
	}
	/* While our stream is open the kernel will not say, so the answer from its start stands. */
	if (msm->node_fd < 0) {
		msm->node_fd = node_open(source);
		find_free_slots(msm);
		file_close(&msm->node_fd);
	}

	int column = tally_reserve(&msm->tally, &countable);
	if (column >= 0 && !msm->tally.counters[column].counted)
		msm->countable_waits = true;
	return column;
}

static void msm_remove_countable(struct source *source, uint32_t column)
{
	struct msm *msm = source->state;

	msm->tally.counters[column].users--;
}

const struct source_ops msm_source = {
	.driver = "msm",
	.feeds = 1U << GPURING_FEED_COUNTERS | 1U << GPURING_FEED_CORES,
	.open = msm_open,
	.close = msm_close,
	.configure = msm_configure,
	.sample = msm_sample,
	.stop = msm_stop,
	.add_countable = msm_add_countable,
	.remove_countable = msm_remove_countable,
};
