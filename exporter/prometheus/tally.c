#include "exporter/prometheus/tally.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/text.h"
#include "exporter/prometheus/series.h"
#include "exporter/selection.h"

#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define CAUSE_COUNT (GPURING_CAUSE_ERROR + 1)

struct tally_value {
	double value;
	uint64_t known_ns; /* the time that a rate covers */
	bool known;	   /* in the latest sample */
};

/* The GPU's values, or one cgroup's. */
struct tally_row {
	char cgroup[PAGE_LABEL_BYTES];
	uint64_t ts_ns;
	struct tally_value *values;
};

struct tally_stream {
	const struct stream *stream;
	struct tally_row *rows;
	size_t row_count;
	uint64_t ts_ns;
	bool in_gap;
	bool has_news;	/* since it was last described */
	bool described; /* since its latest values */
	uint64_t measured_ns;
	uint64_t partly_measured_ns;
	uint64_t unmeasured_ns[CAUSE_COUNT];
	uint64_t missed_ticks;
	uint64_t lost_records;
};

static struct tally *tally_of(struct output *output)
{
	return CONTAINER_OF(output, struct tally, output);
}

static void begin_stream(struct output *output, const struct stream *stream)
{
	struct tally *tally = tally_of(output);
	struct tally_stream *streams =
		array_grow(tally->streams, tally->stream_count, sizeof(*streams));

	if (!streams) {
		tally->error = -ENOMEM;
		return;
	}
	tally->streams = streams;
	streams[tally->stream_count++] = (struct tally_stream){
		.stream = stream,
		.ts_ns = stream->baseline_ns,
		.in_gap = gpuring_reader_get_message(stream->reader)[0] != '\0',
		.has_news = true,
	};
}

/* By the path as it will be printed, because two series must never have the same labels. */
static struct tally_row *find_row(struct tally_stream *kept, const char *cgroup)
{
	struct tally_row row = {};

	text_printable(row.cgroup, sizeof(row.cgroup), cgroup);
	for (size_t i = 0; i < kept->row_count; i++)
		if (strcmp(kept->rows[i].cgroup, row.cgroup) == 0)
			return &kept->rows[i];

	struct tally_row *rows = array_grow(kept->rows, kept->row_count, sizeof(row));
	if (!rows)
		return nullptr;
	kept->rows = rows;
	row.values = calloc(kept->stream->field_count, sizeof(*row.values));
	if (!row.values)
		return nullptr;
	rows[kept->row_count] = row;
	return &rows[kept->row_count++];
}

/* Gaps cut a period into several samples. A rate is their mean, and not only the last one's. */
static void add_value(struct tally_value *entry, const struct gpuring_field *field, double value,
		      uint64_t measured_ns)
{
	if (field->kind == GPURING_KIND_TOTAL) {
		entry->value += value;
	} else if (entry->known_ns && strstr(field->formula, "DT")) {
		entry->value += (value - entry->value) * (double)measured_ns /
				(double)(entry->known_ns + measured_ns);
	} else {
		entry->value = value;
	}
	entry->known_ns += measured_ns;
}

static int add_values(struct tally_stream *kept, const struct gpuring_sample *sample)
{
	struct tally_row *row = find_row(kept, sample->owner ? sample->owner->cgroup : "");
	uint64_t measured_ns = sample->dur_ns - sample->unmeasured_ns;
	bool lacks_total = false;

	if (!row)
		return -ENOMEM;
	row->ts_ns = sample->ts_ns;
	for (size_t i = 0; i < kept->stream->field_count; i++) {
		const struct gpuring_field *field = kept->stream->fields[i];
		struct tally_value *entry = &row->values[i];

		if (kept->described || sample->owner)
			entry->known_ns = 0;
		entry->known = isfinite(sample->values[i]);
		if (entry->known)
			add_value(entry, field, sample->values[i], measured_ns);
		else
			lacks_total |= field->kind == GPURING_KIND_TOTAL;
	}
	kept->described = false;
	if (lacks_total && !sample->owner)
		kept->partly_measured_ns += measured_ns;
	return 0;
}

static void drop_rows_before(struct tally_stream *kept, uint64_t ts_ns)
{
	size_t count = 0;

	for (size_t i = 0; i < kept->row_count; i++) {
		if (kept->rows[i].ts_ns < ts_ns)
			free(kept->rows[i].values);
		else
			kept->rows[count++] = kept->rows[i];
	}
	kept->row_count = count;
}

static void take_sample(struct output *output, const struct stream *stream,
			const struct gpuring_sample *sample)
{
	struct tally *tally = tally_of(output);

	if (tally->error)
		return;

	struct tally_stream *kept = &tally->streams[stream->position];
	if (sample->type == GPURING_SAMPLE_VALUES || sample->type == GPURING_SAMPLE_CGROUP)
		tally->error = add_values(kept, sample);
	if (sample->owner)
		return;
	if (sample->type == GPURING_SAMPLE_END)
		drop_rows_before(kept, sample->ts_ns);
	kept->ts_ns = sample->ts_ns;
	kept->in_gap = sample->type == GPURING_SAMPLE_GAP;
	kept->measured_ns += sample->dur_ns - sample->unmeasured_ns;
	kept->unmeasured_ns[MIN(sample->cause, GPURING_CAUSE_ERROR)] += sample->unmeasured_ns;
	kept->missed_ticks += sample->missed_ticks;
	kept->lost_records += sample->lost_records;
	kept->has_news = true;
}

static int report_error(struct output *output)
{
	return tally_of(output)->error;
}

static int free_tables(struct output *output)
{
	struct tally *tally = tally_of(output);

	for (size_t i = 0; i < tally->stream_count; i++) {
		drop_rows_before(&tally->streams[i], UINT64_MAX);
		free(tally->streams[i].rows);
	}
	free(tally->streams);
	return tally->error;
}

const struct output_ops tally_ops = {
	.begin = begin_stream, .sample = take_sample, .flush = report_error, .close = free_tables
};

static bool is_on_time(const struct tally_stream *kept, const struct session *session)
{
	return session_is_attached(session, kept->stream) &&
	       boottime_ns() < kept->ts_ns + kept->stream->period_ns + TALLY_GRACE_NS;
}

bool tally_is_up(const struct tally *tally, const struct session *session)
{
	for (size_t i = 0; i < tally->stream_count; i++)
		if (!is_on_time(&tally->streams[i], session))
			return false;
	return tally->stream_count > 0;
}

bool tally_has_new_period(const struct tally *tally, const struct session *session)
{
	bool any_news = false;

	for (size_t i = 0; i < tally->stream_count; i++) {
		const struct tally_stream *kept = &tally->streams[i];

		if (!kept->has_news && is_on_time(kept, session))
			return false;
		any_news |= kept->has_news;
	}
	return any_news;
}

/* The innermost systemd unit on the path, since a service may make cgroups of its own. */
static void label_cgroup(struct labels *labels, const char *cgroup)
{
	char path[PAGE_LABEL_BYTES];
	const char *unit = "";
	char *rest = path;

	text_copy(path, sizeof(path), cgroup);
	for (const char *part; (part = strsep(&rest, "/"));)
		if (fnmatch("*.service", part, 0) == 0 || fnmatch("*.scope", part, 0) == 0)
			unit = part;
	labels_add(labels, "cgroup", cgroup);
	labels_add(labels, "unit", unit);
}

static void describe_values(const struct tally_stream *kept, const struct labels *gpu,
			    struct page *page)
{
	for (size_t i = 0; i < kept->row_count; i++) {
		const struct tally_row *row = &kept->rows[i];
		struct labels labels = *gpu;

		if (kept->stream->feed == GPURING_FEED_PROCESSES)
			label_cgroup(&labels, row->cgroup);
		for (size_t j = 0; j < kept->stream->field_count; j++)
			if (row->values[j].known)
				series_add(page, kept->stream, j, &labels, row->values[j].value);
	}
}

static void describe_health(const struct tally_stream *kept, bool live, struct labels labels,
			    struct page *page)
{
	labels_add(&labels, "feed", selection_feed_name(kept->stream->feed));
	page_add(page, "feed_up", "Whether the feed is being measured now", &labels, live);
	page_add(page, "measured_seconds_total", "Time that the feed's values cover", &labels,
		 (double)kept->measured_ns / (double)NS_PER_S);
	page_add(page, "partly_measured_seconds_total", "Measured time that some total leaves out",
		 &labels, (double)kept->partly_measured_ns / (double)NS_PER_S);
	page_add(page, "missed_ticks_total", "Deadlines that the sampler was too late for", &labels,
		 (double)kept->missed_ticks);
	page_add(page, "lost_records_total", "Records overwritten unread, which loses no count",
		 &labels, (double)kept->lost_records);
	/* Every cause from the start, or increase() would miss the first gap of each. */
	for (enum gpuring_cause cause = GPURING_CAUSE_OFF; cause < CAUSE_COUNT; cause++) {
		struct labels with_cause = labels;

		labels_add(&with_cause, "cause", gpuring_cause_name(cause));
		page_add(page, "gap_seconds_total", "Time that went unmeasured", &with_cause,
			 (double)kept->unmeasured_ns[cause] / (double)NS_PER_S);
	}
}

static void describe_gpu(const struct gpuring_gpu *gpu, struct labels labels, struct page *page)
{
	labels_add(&labels, "device", gpu->device);
	labels_add(&labels, "driver", gpu->driver);
	labels_add(&labels, "model", gpu->model);
	labels_add(&labels, "simulated", gpu->simulated ? "true" : "false");
	page_add(page, "gpu_info", "Which GPU each number stands for", &labels, 1);
}

void tally_describe(struct tally *tally, const struct session *session, struct page *page)
{
	for (size_t i = 0; i < tally->stream_count; i++) {
		struct tally_stream *kept = &tally->streams[i];
		const struct gpuring_gpu *gpu = kept->stream->gpu;
		bool live = is_on_time(kept, session) && !kept->in_gap;
		struct labels labels;

		snprintf(labels.text, sizeof(labels.text), ",gpu=\"%u\"", gpu->index);
		if (!i || tally->streams[i - 1].stream->gpu != gpu)
			describe_gpu(gpu, labels, page);
		describe_health(kept, live, labels, page);
		if (live)
			describe_values(kept, &labels, page);
		kept->described = true;
		kept->has_news = false;
	}
}
