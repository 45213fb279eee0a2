#include "exporter/traced/tap.h"

#include "base/log.h"
#include "base/socket.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

/* Nobody sees the samples before a flush, which asks for them, so waking sooner is a waste. */
#define WAKE_NS (500 * NS_PER_MS)

int tap_start(struct tap *tap, uint64_t period_ns, int epoll_fd)
{
	struct gpuring_reader *reader = tap->stream.reader;
	int error = gpuring_reader_start(reader, period_ns, WAKE_NS);

	tap->position_ns = boottime_ns();
	tap->awaiting = tap->ready = true;
	return error ? error : socket_watch(epoll_fd, gpuring_reader_get_fd(reader), &tap->ready);
}

void tap_sync(struct tap *tap)
{
	tap->synced_ns = boottime_ns();
	if (tap->attached)
		tap->awaiting |= gpuring_reader_sync(tap->stream.reader) == 0;
	tap->ready = true;
}

static void write_gap(struct tap *tap, uint64_t end_ns, enum gpuring_cause cause)
{
	double *unknown = malloc(tap->stream.field_count * sizeof(double));
	struct gpuring_sample gap = { .type = GPURING_SAMPLE_GAP,
				      .cause = cause,
				      .ts_ns = end_ns,
				      .dur_ns = end_ns - tap->position_ns,
				      .unmeasured_ns = end_ns - tap->position_ns,
				      .values = unknown };

	if (unknown && end_ns > tap->position_ns) {
		for (size_t i = 0; i < tap->stream.field_count; i++)
			unknown[i] = NAN;
		perfetto_writer_sample(tap->writer, &tap->stream, &gap);
		tap->position_ns = end_ns;
	}
	free(unknown);
}

static void begin(struct tap *tap)
{
	if (tap->begun)
		return;
	tap->stream.baseline_ns = tap->position_ns;
	tap->stream.period_ns = gpuring_reader_get_period_ns(tap->stream.reader);
	perfetto_writer_begin(tap->writer, &tap->stream);
	tap->begun = true;
}

static void log_message(const struct tap *tap)
{
	const char *message = gpuring_reader_get_message(tap->stream.reader);

	if (*message)
		log_error("%s: %s", tap->stream.gpu->device, message);
}

static void await_baseline(struct tap *tap, int error)
{
	uint64_t baseline_ns = gpuring_reader_get_position_ns(tap->stream.reader);

	if (baseline_ns) {
		log_message(tap);
		tap->refusal = 0;
		tap->attached = true;
		if (!tap->late || baseline_ns < tap->position_ns)
			tap->position_ns = baseline_ns;
		begin(tap);
		write_gap(tap, baseline_ns, GPURING_CAUSE_SAMPLER_RESTART);
	} else if (error && error != -ETIMEDOUT && error != tap->refusal) {
		log_message(tap);
		tap->refusal = error;
		tap->late = true;
	}
}

void tap_pump(struct tap *tap, size_t max_backlog_bytes)
{
	struct gpuring_reader *reader = tap->stream.reader;
	const struct gpuring_sample *sample;

	if (tap->awaiting)
		tap->awaiting = gpuring_reader_wait(reader, 0) == -ETIMEDOUT;

	int error = gpuring_reader_read(reader);
	if (!tap->attached)
		await_baseline(tap, error);
	while (!(tap->ready = tap->chunks->backlog.bytes > max_backlog_bytes) &&
	       (sample = gpuring_reader_next(reader))) {
		perfetto_writer_sample(tap->writer, &tap->stream, sample);
		tap->position_ns = sample->ts_ns;
	}
}

void tap_mark_silence(struct tap *tap)
{
	begin(tap);
	if (tap->awaiting)
		write_gap(tap, boottime_ns(), GPURING_CAUSE_TIMEOUT);
	else if (!tap->attached)
		write_gap(tap, boottime_ns(),
			  tap->refusal == -ENOTCONN ? GPURING_CAUSE_SAMPLER_RESTART
						    : GPURING_CAUSE_ERROR);
}
