#include "sampler/pump.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"

#include <signal.h>

/* Attaches and syncs get a sample of their own, but no more often than this. */
#define EXTRA_SAMPLE_NS (10 * NS_PER_MS)
/* While nothing is measured, readers hear so at their period, but no more often than this. */
#define GAP_RECORD_NS (100 * NS_PER_MS)
/* Longer than the 50 ms after which an idle Mali powers down, which cures a masked interrupt. */
#define FIRST_BACKOFF_NS (60 * NS_PER_MS)
#define LONGEST_BACKOFF_NS NS_PER_S
/* No system suspend is shorter. */
#define SUSPEND_NS (5 * NS_PER_MS)
#define REPEAT_LOG_NS (60 * NS_PER_S)
#define STACK_BYTES (512U << 10)

static uint64_t time_asleep_ns(void)
{
	/* Read in this order, a preemption in between makes the result smaller, never larger. */
	uint64_t boot_ns = boottime_ns();
	uint64_t awake_ns = clock_ns(CLOCK_MONOTONIC);

	return boot_ns > awake_ns ? boot_ns - awake_ns : 0;
}

int pump_open(struct pump *pump, const struct source_ops *ops, const struct source_host *host,
	      const struct gpu *gpu, uint64_t history_ns)
{
	*pump = (struct pump){
		.feeds.source = { .ops = ops, .host = host, .gpu = &pump->gpu },
		.demand = { .lock = PTHREAD_MUTEX_INITIALIZER, .changed = true },
		.gpu = *gpu,
		.cause = GPURING_CAUSE_OFF,
	};

	int error = alarm_open(&pump->demand.alarm);
	if (!error)
		error = feeds_open(&pump->feeds, history_ns);
	if (error) {
		alarm_close(&pump->demand.alarm);
		return error;
	}
	for (size_t i = 0; i < GPURING_FEED_COUNT; i++)
		if (writer_is_open(&pump->feeds.feeds[i].history))
			pump->history_feeds |= 1U << i;
	return 0;
}

static void publish_gap(struct pump *pump)
{
	struct source *source = &pump->feeds.source;

	pump->last_record_ns = boottime_ns();
	source->sink->publish_gap(source, pump->last_record_ns, pump->cause);
}

static void fail(struct pump *pump, enum gpuring_cause cause)
{
	pump->cause = cause;
	text_copy(pump->message, sizeof(pump->message), pump->feeds.source.problem);
	publish_gap(pump);

	uint64_t now_ns = pump->last_record_ns;
	pump->retry_ns = now_ns + pump->backoff_ns;
	pump->backoff_ns = MIN(MAX(2 * pump->backoff_ns, FIRST_BACKOFF_NS), LONGEST_BACKOFF_NS);
	if (cause != pump->logged_cause || now_ns - pump->logged_ns > REPEAT_LOG_NS) {
		log_error("%s: %s", pump->gpu.device, pump->message);
		pump->logged_cause = cause;
		pump->logged_ns = now_ns;
	}
}

/* A driver that is bound again may give the GPU other nodes. */
static void find_gpu_again(struct pump *pump)
{
	struct gpu gpus[GPU_MAX];
	size_t count = gpu_probe(pump->feeds.source.host, nullptr, 0, gpus);

	for (size_t i = 0; i < count; i++) {
		if (strcmp(gpus[i].device, pump->gpu.device) == 0) {
			pump->gpu.render_minor = gpus[i].render_minor;
			pump->gpu.card_minor = gpus[i].card_minor;
		}
	}
}

static void restart(struct pump *pump)
{
	struct source *source = &pump->feeds.source;

	if (pump->cause == GPURING_CAUSE_UNPLUGGED)
		find_gpu_again(pump);
	pump->asleep_ns = time_asleep_ns();
	source->problem[0] = '\0';

	enum gpuring_cause cause =
		source->ops->configure(source, pump->feeds.schedule.period_ns, true);
	if (cause) {
		fail(pump, cause);
		return;
	}
	pump->last_record_ns = source->baseline_ns ? source->baseline_ns : boottime_ns();
	source->sink->publish_gap(source, pump->last_record_ns, pump->cause);
	pump->cause = GPURING_CAUSE_NONE;
	/* A source can work and still lack something. */
	text_copy(pump->message, sizeof(pump->message), source->problem);
	pump->glance_ns = pump->last_record_ns + SOURCE_GLANCE_NS;
}

static void stop(struct pump *pump)
{
	if (pump->feeds.schedule.period_ns)
		pump->feeds.source.ops->stop(&pump->feeds.source);
	pump->feeds.schedule.period_ns = 0;
	pump->cause = GPURING_CAUSE_OFF;
	pump->retry_ns = pump->backoff_ns = 0;
}

/* A new grid begins on a round time: the kernel's tick falls on those, and shares its interrupt. */
static void set_period(struct schedule *schedule, uint64_t period_ns, uint64_t phase_ns)
{
	uint64_t from_ns = boottime_ns();

	if (!phase_ns) {
		uint64_t round_ns =
			from_ns - (from_ns - time_asleep_ns()) % MIN(period_ns, NS_PER_MS);

		/* Readers rely on ticks never stepping back. */
		phase_ns = from_ns = round_ns > schedule->due_ns ? round_ns : from_ns;
	}
	schedule_set(schedule, period_ns, phase_ns, from_ns);
}

static void follow_demand(struct pump *pump)
{
	struct source *source = &pump->feeds.source;
	struct schedule *schedule = &pump->feeds.schedule;
	struct demand_summary asked = demand_review(&pump->demand, &pump->feeds);
	bool changed = asked.countables_changed;

	if (pump->history_feeds && asked.period_ns > HISTORY_PERIOD_NS)
		asked.period_ns = HISTORY_PERIOD_NS;
	asked.feeds |= pump->history_feeds;
	pump->feeds.for_history |= asked.history_asked;
	changed |= asked.feeds != pump->wanted_feeds;
	pump->wanted_feeds = asked.feeds;
	pump->glancing = asked.needs_clock && source->ops->glance;
	for (enum gpuring_feed feed = 0; feed < GPURING_FEED_COUNT; feed++)
		feeds_set_wanted(&pump->feeds, feed, asked.feeds & 1U << feed);
	if (!asked.feeds) {
		stop(pump);
		return;
	}

	uint64_t period_ns = schedule_divide(asked.period_ns, source->max_period_ns);
	if (period_ns != schedule->period_ns) {
		set_period(schedule, period_ns, asked.phase_ns);
		demand_plan_wakes(&pump->demand, &pump->feeds);
		changed = true;
	}
	if (changed && !pump->cause) {
		enum gpuring_cause cause = source->ops->configure(source, period_ns, false);

		if (cause)
			fail(pump, cause);
	}
}

static uint64_t next_record_ns(const struct pump *pump)
{
	uint64_t next_ns = pump->feeds.schedule.next_ns;

	if (pump->cause)
		next_ns = MIN(pump->retry_ns, MAX(next_ns, pump->last_record_ns + GAP_RECORD_NS));
	if (pump->demand.answers_owed)
		next_ns = MIN(next_ns, pump->last_record_ns + EXTRA_SAMPLE_NS);
	return next_ns;
}

/* Starts a gap if the system has been suspended since counting began. */
static bool notice_suspend(struct pump *pump)
{
	if (time_asleep_ns() <= pump->asleep_ns + SUSPEND_NS)
		return false;
	fail(pump, source_fail(&pump->feeds.source, GPURING_CAUSE_SUSPEND,
			       "the system was suspended; starting to count again"));
	return true;
}

/* A step after the planned time, to keep a steady pace; after now, if that time was missed. */
static uint64_t step_on(uint64_t planned_ns, uint64_t step_ns, uint64_t now_ns)
{
	return (planned_ns <= now_ns && now_ns - planned_ns < step_ns / 2 ? planned_ns : now_ns) +
	       step_ns;
}

static bool glance(struct pump *pump, uint64_t now_ns)
{
	struct source *source = &pump->feeds.source;

	/* A little early, on a wake-up that happens anyway, is better than one of its own. */
	if (!pump->glancing || now_ns + SOURCE_GLANCE_NS / 20 < pump->glance_ns)
		return false;
	pump->glance_ns = step_on(pump->wake_ns, SOURCE_GLANCE_NS, now_ns);
	return source->ops->glance(source);
}

/* On a grid of its own, or a client's odd period would fill the history too fast. */
static bool take_history_turn(struct pump *pump, uint64_t now_ns)
{
	if (now_ns + pump->feeds.schedule.period_ns / 2 < pump->history_due_ns)
		return false;
	if (pump->history_due_ns + HISTORY_PERIOD_NS < now_ns)
		pump->history_due_ns = now_ns;
	pump->history_due_ns += HISTORY_PERIOD_NS;
	return true;
}

static void take_record(struct pump *pump, uint64_t now_ns)
{
	struct source *source = &pump->feeds.source;
	struct schedule *schedule = &pump->feeds.schedule;

	pump->feeds.for_history |= pump->history_feeds && take_history_turn(pump, now_ns);
	if (!pump->cause) {
		enum gpuring_cause cause = source->ops->sample(source);

		pump->last_record_ns = now_ns;
		if (!cause)
			pump->backoff_ns = 0;
		else if (!notice_suspend(pump)) /* one during the sample looks like any fault */
			fail(pump, cause);
	} else if (now_ns >= pump->retry_ns) {
		restart(pump);
	} else {
		publish_gap(pump);
	}
	pump->feeds.for_history = false;

	if (source->drain_ns)
		schedule->next_ns = step_on(schedule->next_ns,
					    MAX(source->drain_ns, schedule->period_ns), now_ns);
	else
		schedule_serve(schedule, now_ns); /* in case the source had nothing to publish */
	demand_serve(&pump->demand, &pump->feeds, pump->message);
}

uint64_t pump_step(struct pump *pump)
{
	if (demand_take_change(&pump->demand)) {
		pump->wake_ns = NEVER; /* a client ended the sleep, so its timing proves nothing */
		follow_demand(pump);
	}
	if (!pump->feeds.schedule.period_ns)
		return NEVER;

	uint64_t now_ns = boottime_ns();
	/* A sleep that ends on time cannot have spanned a suspend. */
	bool on_time = now_ns >= pump->wake_ns && now_ns - pump->wake_ns < SUSPEND_NS;

	if (!pump->cause && !on_time)
		notice_suspend(pump);
	if ((!pump->cause && glance(pump, now_ns)) || now_ns >= next_record_ns(pump))
		take_record(pump, now_ns);

	pump->wake_ns = next_record_ns(pump);
	if (!pump->cause && pump->glancing &&
	    pump->glance_ns + SOURCE_GLANCE_NS / 2 < pump->wake_ns)
		pump->wake_ns = pump->glance_ns;
	return pump->wake_ns;
}

static void *run(void *argument)
{
	struct pump *pump = argument;

	for (;;) {
		uint64_t wake_ns = pump_step(pump);

		if (atomic_load(&pump->quitting))
			return nullptr;
		if (wake_ns != NEVER && pump->cause)
			pump->asleep_ns = time_asleep_ns();
		if (wake_ns != NEVER)
			wake_ns -= MIN(wake_ns, pump->asleep_ns);
		alarm_sleep(&pump->demand.alarm, wake_ns);
	}
}

int pump_start(struct pump *pump)
{
	pthread_attr_t attributes;
	sigset_t all, before;

	if (pump->has_thread)
		return 0;
	/* A signal during a dump loses its interval, so the thread takes none. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);

	int error = pthread_create(&pump->thread, &attributes, run, pump);
	pthread_attr_destroy(&attributes);
	pthread_sigmask(SIG_SETMASK, &before, nullptr);
	pump->has_thread = !error;
	return -error;
}

void pump_close(struct pump *pump)
{
	if (pump->has_thread) {
		atomic_store(&pump->quitting, true);
		demand_notify(&pump->demand);
		pthread_join(pump->thread, nullptr);
	}
	demand_review(&pump->demand, &pump->feeds);
	stop(pump);
	feeds_close(&pump->feeds);
	alarm_close(&pump->demand.alarm);
}
