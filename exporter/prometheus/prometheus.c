#include "exporter/prometheus/prometheus.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/log.h"
#include "exporter/job.h"
#include "exporter/loop.h"
#include "exporter/prometheus/tally.h"
#include "exporter/prometheus/textfile.h"

#include <errno.h>
#include <string.h>

#define DEFAULT_PERIOD_NS (5 * NS_PER_S)
#define SHORTEST_PERIOD_NS (100 * NS_PER_MS)
#define RETRY_NS NS_PER_S
#define PERIODS_PER_SEARCH 12

struct publisher {
	struct session_options options;
	struct session *session; /* NULL until a sampler has answered */
	struct tally tally;
	struct textfile file;
	uint64_t rewrite_ns;
	uint64_t search_ns;
	bool up;
};

static int attach(struct publisher *publisher)
{
	int error = session_open(&publisher->options, &publisher->session);

	if (!error)
		session_set_output(publisher->session, &publisher->tally.output);
	return error == -EAGAIN ? 0 : error;
}

static void detach(struct publisher *publisher)
{
	tally_ops.close(&publisher->tally.output);
	session_close(publisher->session);
	publisher->tally = (struct tally){ .output.ops = &tally_ops };
	publisher->session = nullptr;
}

/* At boot, one GPU's driver may load long after another's. */
static void search_for_gpus(struct publisher *publisher)
{
	if (!publisher->session || !publisher->up || boottime_ns() < publisher->search_ns)
		return;
	publisher->search_ns = boottime_ns() + PERIODS_PER_SEARCH * publisher->options.period_ns;
	if (session_is_outdated(publisher->session, publisher->options.socket))
		detach(publisher);
}

static int update(struct publisher *publisher)
{
	search_for_gpus(publisher);

	int error = publisher->session ? session_pump(publisher->session) : attach(publisher);
	bool up = tally_is_up(&publisher->tally, publisher->session);
	bool due = up != publisher->up || boottime_ns() >= publisher->rewrite_ns ||
		   tally_has_new_period(&publisher->tally, publisher->session);
	struct page page = {};

	if (publisher->tally.error)
		log_error("%s", strerror(-publisher->tally.error));
	if (error || !due)
		return error;
	tally_describe(&publisher->tally, publisher->session, &page);
	textfile_write(&publisher->file, &page, up);
	publisher->up = up;
	publisher->rewrite_ns = boottime_ns() + publisher->options.period_ns + TALLY_GRACE_NS;
	return 0;
}

static bool wait_for_change(const struct publisher *publisher, const struct loop *loop)
{
	if (publisher->session)
		return loop_wait(loop, session_get_fd(publisher->session), publisher->rewrite_ns);
	return loop_wait(loop, -1, boottime_ns() + MIN(RETRY_NS, publisher->options.period_ns));
}

static struct session_options choose_options(const struct config *config)
{
	return (struct session_options){
		.socket = job_text_or(config->socket, nullptr),
		.counters = job_text_or(config->counters, nullptr),
		.opt_in_feeds = 1U << GPURING_FEED_COUNTERS,
		.period_ns = config->period_ns ? config->period_ns : DEFAULT_PERIOD_NS,
		.needs_inputs = true,
		.patient = true,
	};
}

int prometheus_run(const struct job *job)
{
	struct publisher publisher = { .options = choose_options(&job->config),
				       .tally.output.ops = &tally_ops };
	struct loop loop;

	if (publisher.options.period_ns < SHORTEST_PERIOD_NS) {
		log_error("--period: --format prometheus rewrites its file each period; "
			  "give 100ms or more");
		return -EINVAL;
	}

	int error = loop_drop_capabilities();
	if (!error)
		error = loop_open(&loop, job->duration_ns);
	if (error)
		return error;
	error = textfile_open(&publisher.file,
			      job_text_or(job->config.output, PROMETHEUS_DEFAULT_PATH), job->force);
	while (!error && !(error = update(&publisher)) && wait_for_change(&publisher, &loop))
		continue;
	detach(&publisher);
	textfile_close(&publisher.file);
	loop_close(&loop);
	return error;
}
