/* The checks of each GPU's feeds. */
#include "cli/doctor/checkup.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/duration.h"
#include "drivers/source.h"
#include "exporter/selection.h"
#include "exporter/streams.h"

#include <ctype.h>
#include <errno.h>

#define DETAIL_BYTES 768

static const char *const caveats[GPURING_FEED_COUNT] = {
	[GPURING_FEED_COUNTERS] = "",
	[GPURING_FEED_DEVICE] = "",
#ifdef __ANDROID__
	[GPURING_FEED_PROCESSES] = "Android's SELinux policy forbids a vendor service to look at "
				   "other processes' files, so apps' figures are absent.",
#else
	[GPURING_FEED_PROCESSES] = "",
#endif
};

/* The counters of single cores come and go with the others. */
static const enum gpuring_feed checked_feeds[] = { GPURING_FEED_COUNTERS, GPURING_FEED_DEVICE,
						   GPURING_FEED_PROCESSES };

static const struct {
	const char *field;
	const char *offer;
} offers[] = {
	{ "engine_busy", "busy time" }, { "memory_resident", "memory" },
	{ "clock", "clock" },		{ "temperature", "temperature" },
	{ "throttled", "throttling" },	{ "power_state", "power state" },
};

static void append(char detail[DETAIL_BYTES], const char *separator, const char *text)
{
	size_t used = strlen(detail);

	if (*separator == '.' && islower((unsigned char)*text))
		separator = "; ";
	if (*text)
		snprintf(detail + used, DETAIL_BYTES - used, "%s%s", used ? separator : "", text);
}

static void describe_offer(const struct gpuring_gpu *gpu, enum gpuring_feed feed,
			   char detail[DETAIL_BYTES])
{
	size_t counts[GPURING_KIND_CONSTANT + 1] = {};
	const struct gpuring_field *field;

	for (size_t i = 0; i < ARRAY_SIZE(offers); i++)
		if (gpuring_gpu_find_field(gpu, feed, offers[i].field))
			append(detail, ", ", offers[i].offer);
	if (feed != GPURING_FEED_COUNTERS)
		return;
	for (size_t i = 0; (field = gpuring_gpu_get_field(gpu, feed, i)); i++)
		counts[MIN(field->kind, GPURING_KIND_CONSTANT)]++;
	snprintf(detail, DETAIL_BYTES, "%zu counters and %zu metrics, as often as every %s",
		 counts[GPURING_KIND_TOTAL], counts[GPURING_KIND_METRIC],
		 duration_format(gpuring_gpu_get_feed(gpu, feed)->min_period_ns).text);
}

/* Takes one sample. Returns a negative errno, or the cause of its gap. */
static int try_reader(struct gpuring_reader *reader, const char *field)
{
	const struct gpuring_sample *sample;
	enum gpuring_cause cause = GPURING_CAUSE_NONE;
	int error = gpuring_reader_add(reader, field);

	if (error < 0 || (error = gpuring_reader_start(reader, NS_PER_S, GPURING_WAKE_NEVER)) ||
	    (error = gpuring_reader_wait(reader, STREAMS_TIMEOUT_MS)) ||
	    (error = gpuring_reader_sync(reader)) ||
	    (error = gpuring_reader_wait(reader, STREAMS_TIMEOUT_MS)) ||
	    (error = gpuring_reader_read(reader)))
		return error;
	while ((sample = gpuring_reader_next(reader)))
		cause = sample->type == GPURING_SAMPLE_GAP ? sample->cause : GPURING_CAUSE_NONE;
	return (int)cause;
}

static void report_failure(struct checkup *checkup, const char *subject, int result,
			   const char *message)
{
	if (!*message)
		message = result < 0 ? strerror(-result)
				     : gpuring_cause_name((enum gpuring_cause)result);
	checkup_add(checkup, subject, HEALTH_FAILED, message,
		    result == GPURING_CAUSE_TAKEN
			    ? "stop that program; 'sudo fuser -v /dev/dri/*' lists the candidates"
			    : "");
}

static void check_feed(struct checkup *checkup, const struct gpuring_gpu *gpu,
		       enum gpuring_feed feed)
{
	const struct gpuring_feed_info *info = gpuring_gpu_get_feed(gpu, feed);
	const char *caveat = caveats[feed];
	const char *subject = selection_feed_name(feed);
	struct gpuring_reader *reader = nullptr;
	char detail[DETAIL_BYTES] = "";
	int result = 0;

	if (info->field_count) {
		describe_offer(gpu, feed, detail);
		if (!info->intrusive && !(result = gpuring_reader_open(gpu, feed, &reader)))
			result = try_reader(reader, gpuring_gpu_get_field(gpu, feed, 0)->name);
	}

	const char *message = reader ? gpuring_reader_get_message(reader) : "";
	append(detail, ". ", info->note);
	append(detail, ". ", info->intrusive ? "Not tried, as it disturbs the GPU." : "");
	append(detail, " ", caveat);
	if (!strstr(detail, message))
		append(detail, ". ", message);
	if (result)
		report_failure(checkup, subject, result, message);
	else if (!info->field_count)
		checkup_add(checkup, subject, HEALTH_ABSENT, detail, "");
	else
		checkup_add(checkup, subject,
			    *info->note || *caveat || *message ? HEALTH_PARTIAL : HEALTH_OK, detail,
			    info->intrusive ? "to try it: gpuring stat -c '*' -d 1s" : "");
	checkup->readable += info->field_count && !result;
	gpuring_reader_close(reader);
}

void check_gpu(struct checkup *checkup, const struct gpuring_gpu *gpu)
{
	checkup_begin_gpu(checkup, gpu);
	for (size_t i = 0; i < ARRAY_SIZE(checked_feeds); i++)
		check_feed(checkup, gpu, checked_feeds[i]);
}

static int see_no_clients(const struct gpu *, struct drm_client *, size_t)
{
	return 0;
}

static int refuse_switch(const struct gpu *, enum kernel_switch)
{
	return -EACCES;
}

/* Enough to open a source, which leaves the kernel as it was. */
static const struct source_host looking_host = { .open_node = gpu_open_node,
						 .hold_switch = refuse_switch,
						 .scan_clients = see_no_clients };

/* Says whether a sampler would have the feed. */
static bool look_at_feed(struct gpu *gpu, enum gpuring_feed feed, char detail[DETAIL_BYTES])
{
	struct source source = { .ops = source_find(gpu, feed), .host = &looking_host, .gpu = gpu };
	int error = source.ops ? source_open(&source) : 0;

	if (!source.ops || error) {
		append(detail, "",
		       error ? strerror(-error) : "only panfrost and msm give hardware counters");
		return false;
	}

	bool offered = source.feeds[feed].field_count;
	append(detail, "",
	       offered ? "the driver offers this, but reading it takes the sampler" : "");
	append(detail, ". ", source.feeds[feed].note);
	append(detail, " ", caveats[feed]);
	source_close(&source);
	return offered;
}

static void check_gpu_directly(struct checkup *checkup, struct gpu *gpu, uint32_t index)
{
	const struct gpuring_gpu identity = { index, gpu->driver, gpu->model, gpu->device,
					      gpu->simulated };
	char details[ARRAY_SIZE(checked_feeds)][DETAIL_BYTES] = { "" };
	bool offered[ARRAY_SIZE(checked_feeds)];

	/* Before the title, since a source may know the model better. */
	for (size_t i = 0; i < ARRAY_SIZE(checked_feeds); i++)
		offered[i] = look_at_feed(gpu, checked_feeds[i], details[i]);
	checkup_begin_gpu(checkup, &identity);
	for (size_t i = 0; i < ARRAY_SIZE(checked_feeds); i++)
		checkup_add(checkup, selection_feed_name(checked_feeds[i]),
			    offered[i] ? HEALTH_FAILED : HEALTH_ABSENT, details[i], "");
}

size_t check_gpus_directly(struct checkup *checkup)
{
	struct gpu gpus[GPU_MAX];
	size_t count = gpu_probe(&looking_host, nullptr, 0, gpus);

	for (uint32_t i = 0; i < count; i++)
		check_gpu_directly(checkup, &gpus[i], i);
	return count;
}
