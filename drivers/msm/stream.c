/* Linux 7.2 and later: the kernel samples on a timer, and its records are fetched in batches. */
#include "base/array.h"
#include "base/clock.h"
#include "base/file.h"
#include "drivers/msm/kernel.h"
#include "drivers/msm/msm.h"
#include "drivers/msm/privileged.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#define MIN_FIFO_SHIFT 16
#define FIFO_SPAN_NS NS_PER_S
#define ANCHOR_EVERY_NS NS_PER_S
#define ANCHOR_TRIES 3
/* The selects queue behind the work that is waiting. */
#define BASELINE_WAIT_NS (100 * NS_PER_MS)
#define MAX_SILENCE_NS NS_PER_S
/* Longer than any period, and shorter than any GPU stays awake. */
#define OVERDUE_NS (40 * NS_PER_MS)
#define MAX_DRAIN_NS (20 * NS_PER_MS)

/* Asks for every slot with too small a FIFO, so that the kernel only corrects the counts. */
static void stream_limit_slots(struct msm *msm)
{
	struct msm_stream_request request = { .period_ns = NS_PER_S,
					      .generation = msm->chip.generation };

	memcpy(request.counts, msm->tally.free_slots, sizeof(request.counts));
	if (msm->source->host->open_stream(msm->node_fd, &request) == -E2BIG)
		memcpy(msm->tally.free_slots, request.counts, sizeof(request.counts));
}

static int open_stream(struct msm *msm)
{
	const struct tally *tally = &msm->tally;
	uint64_t span_bytes = FIFO_SPAN_NS / msm->period_ns * records_size(tally);
	struct msm_stream_request request = { .period_ns = msm->period_ns,
					      .fifo_shift = MIN_FIFO_SHIFT,
					      .generation = msm->chip.generation };

	for (uint32_t i = 0; i < tally->planned_count; i++) {
		const struct tally_counter *counter = &tally->counters[tally->columns[i]];

		request.selectors[counter->group][request.counts[counter->group]++] =
			counter->selector;
	}
	while (request.fifo_shift < MSM_STREAM_MAX_FIFO_SHIFT && span_bytes >> request.fifo_shift)
		request.fifo_shift++;
	for (;; request.fifo_shift--) {
		int fd = msm->source->host->open_stream(msm->node_fd, &request);

		msm->stream.fifo_bytes = (size_t)1 << request.fifo_shift;
		if (fd != -ENOMEM || request.fifo_shift == MIN_FIFO_SHIFT)
			return fd;
	}
}

static bool is_asleep(const struct msm_stream *stream)
{
	char status[16];

	file_reread(stream->power_fd, status, sizeof(status));
	return strcmp(status, "suspended") == 0;
}

/* A read stops at the end of the FIFO, so only EAGAIN shows that it is empty. */
static int fetch(struct msm_stream *stream)
{
	struct records *records = &stream->records;

	while (records->held_bytes < stream->fifo_bytes) {
		ssize_t length = read(stream->fd, records->buffer + records->held_bytes,
				      stream->fifo_bytes - records->held_bytes);

		if (length <= 0)
			return length == 0 || errno == EAGAIN ? 0 : -errno;
		records->held_bytes += (size_t)length;
	}
	return 0;
}

/* Reads the GPU's clock between two readings of ours, and keeps the tightest try. */
static void anchor(const struct msm *msm, struct records_news *news)
{
	uint64_t tightest_ns = UINT64_MAX;

	for (int try = 0; try < ANCHOR_TRIES; try++) {
		uint64_t ticks;
		uint64_t before_ns = boottime_ns();
		int error = msm_get_param(msm->node_fd, MSM_PARAM_TIMESTAMP, &ticks);
		uint64_t span_ns = boottime_ns() - before_ns;

		/* A clock that is behind a record has started again since. */
		if (error || span_ns >= tightest_ns ||
		    ticks < records_newest_ticks(&msm->stream.records))
			continue;
		tightest_ns = span_ns;
		news->offset_ns = before_ns + span_ns / 2 - msm_ticks_to_ns(ticks);
		news->anchored = true;
	}
}

/* Only for when a record has just come. A sleeping GPU's clock is left alone, as that wakes it. */
static int gather_news(struct msm *msm, bool after_break, struct records_news *news)
{
	struct msm_stream *stream = &msm->stream;
	struct msm_upsets upsets;

	if (!is_asleep(stream))
		anchor(msm, news);

	int error = msm_read_upsets(msm, &upsets);
	if (error)
		return error;
	news->suspended = upsets.suspends != stream->upsets.suspends;
	news->faulted = upsets.faults != stream->upsets.faults;
	stream->anchored_ns = news->now_ns;
	if (after_break)
		stream->upsets = upsets;
	/* A reset may have come after the last record, even if there is a break before it. */
	if (news->faulted || (news->suspended && !after_break))
		news->anchored = false;
	return 0;
}

/* Silence is idleness only if the GPU is asleep: the stream also waits for selects and recovery. */
static int handle_silence(struct msm *msm, uint64_t silent_until_ns)
{
	struct msm_stream *stream = &msm->stream;
	uint64_t heard_ns = msm->tally.published_ns;

	if (!is_asleep(stream)) {
		stream->owes_record = silent_until_ns > heard_ns + OVERDUE_NS;
		return silent_until_ns > heard_ns + MAX_SILENCE_NS ? -ETIMEDOUT : 0;
	}
	/* Awake for a while and never a record: the stream is dead, as after a rebind. */
	if (stream->owes_record)
		return -ETIMEDOUT;
	records_publish_sleep(&stream->records, silent_until_ns);
	return 0;
}

static int stream_sample(struct msm *msm)
{
	struct msm_stream *stream = &msm->stream;
	struct records *records = &stream->records;
	uint64_t before_ns = boottime_ns();
	int error = fetch(stream);

	if (error)
		return error;
	if (records->held_bytes < records->record_bytes)
		return handle_silence(msm, before_ns);
	stream->owes_record = false;

	size_t last_break = records_find_break(records);
	struct records_news news = {
		.now_ns = boottime_ns(),
		/* One record of a full FIFO may have gone as the baseline. */
		.overflowed = records->held_bytes + 2 * records->record_bytes >= stream->fifo_bytes,
	};
	if (last_break || news.now_ns > stream->anchored_ns + ANCHOR_EVERY_NS)
		error = gather_news(msm, last_break, &news);
	if (!error)
		records_publish(records, last_break, &news);
	return error;
}

static int take_baseline(struct msm *msm)
{
	struct msm_stream *stream = &msm->stream;
	struct records *records = &stream->records;
	struct pollfd input = { .fd = stream->fd, .events = POLLIN };

	if (is_asleep(stream)) {
		records->slept = true;
		records->doubt = GPURING_CAUSE_NONE;
		return 0;
	}
	poll(&input, 1, ms_until(boottime_ns() + msm->period_ns + BASELINE_WAIT_NS));

	int error = fetch(stream);
	if (error || records->held_bytes < records->record_bytes)
		return error;

	struct records_news news = { .now_ns = boottime_ns() };
	error = gather_news(msm, true, &news);
	msm->baseline_ns = records_take_baseline(records, &news);
	return error;
}

static int stream_start(struct msm *msm)
{
	struct msm_stream *stream = &msm->stream;
	int error = msm_read_upsets(msm, &stream->upsets);

	if (error)
		return error;
	msm->source->drain_ns = MIN(MAX_DRAIN_NS, RECORDS_PER_BATCH * msm->period_ns);
	stream->power_fd = file_open("%s/power/runtime_status", msm->source->gpu->sysfs);
	stream->owes_record = false;
	stream->fd = open_stream(msm);
	if (stream->fd < 0)
		return stream->fd;
	if (fcntl(stream->fd, F_SETFL, O_NONBLOCK) < 0)
		return -errno;
	/* Pages past a usual batch are never touched. */
	records_begin(&stream->records, &msm->tally, msm->period_ns, malloc(stream->fifo_bytes));
	return stream->records.buffer ? take_baseline(msm) : -ENOMEM;
}

static void stream_stop(struct msm *msm)
{
	file_close(&msm->stream.fd);
	file_close(&msm->stream.power_fd);
	free(msm->stream.records.buffer);
	msm->stream.records.buffer = nullptr;
}

/* The longest period leaves several records between a GPU's last work and its autosuspend. */
const struct msm_path msm_stream_path = {
	.min_period_ns = MSM_STREAM_MIN_PERIOD_NS,
	.max_period_ns = 10 * NS_PER_MS,
	.limit_slots = stream_limit_slots,
	.start = stream_start,
	.sample = stream_sample,
	.stop = stream_stop,
};
