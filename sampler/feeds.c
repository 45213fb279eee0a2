#include "sampler/feeds.h"

#include "base/clock.h"
#include "base/text.h"
#include "ring/slots.h"

/* Holds a Mali's counters at 1 ms for over twice the default wake-up delay. */
#define LIVE_BUDGET_BYTES (256U << 10)
#define DEEP_BUDGET_BYTES (1U << 20)
/* One tick can have a row for each of hundreds of clients and cgroups. */
#define ROWS_BUDGET_BYTES (512U << 10)
/* A slow feed needs no more slots than this long takes. */
#define LIVE_SPAN_NS (10 * NS_PER_S)
/* What the processes feed's rings are sized for; with more rows they span less time. */
#define USUAL_TICK_ROWS 32

static struct feeds *feeds_of(struct source *source)
{
	return CONTAINER_OF(source, struct feeds, source);
}

static void append(const struct feeds *feeds, struct feed *feed, const struct record_owner *owner,
		   const uint64_t *columns)
{
	writer_append(&feed->live, feed->head, owner, columns);
	if (writer_is_open(&feed->deep))
		writer_append(&feed->deep, feed->head, owner, columns);
	if (writer_is_open(&feed->history) && (feeds->for_history || (owner && owner->gone)))
		writer_append(&feed->history, feed->head, owner, columns);
}

/* A gap may become a reader's baseline, so it too needs every owner's totals. */
static void repeat_rows(const struct feeds *feeds, struct feed *feed)
{
	const struct writer *live = &feed->live;

	for (uint32_t slot = live->tick_start; slot + 1 != live->tick_end; slot++) {
		const uint64_t *record = slots_at(&live->ring, slot);
		struct record_owner owner;

		memcpy(&owner, record + RECORD_HEAD_WORDS, sizeof(owner));
		if (!owner.gone)
			append(feeds, feed, &owner, record + live->first_column);
	}
}

static void publish_record(struct source *source, uint64_t ts_ns, enum gpuring_cause cause)
{
	struct feeds *feeds = feeds_of(source);
	struct schedule *schedule = &feeds->schedule;

	if (source->drain_ns) {
		schedule_follow(schedule, ts_ns);
	} else {
		uint64_t passed = schedule_serve(schedule, ts_ns);

		schedule->missed_ticks += cause ? 0 : passed;
	}

	for (size_t i = 0; i < GPURING_FEED_COUNT; i++) {
		struct feed *feed = &feeds->feeds[i];
		uint64_t *head = feed->head;

		if (!source->feeds[i].wanted)
			continue;

		/* An interval of no length would have no rates, and its counts would be lost. */
		uint64_t elapsed_ns = ts_ns > head[RECORD_TS_NS] ? ts_ns - head[RECORD_TS_NS] : 1;
		if (cause || !feed->flowing) {
			if (feed->flowing)
				repeat_rows(feeds, feed);
			head[RECORD_UNMEASURED_NS] += elapsed_ns;
			head[RECORD_CAUSE] = cause ? cause : GPURING_CAUSE_OFF;
		}
		head[RECORD_TS_NS] += elapsed_ns;
		head[RECORD_DUE_NS] = schedule->due_ns;
		head[RECORD_MISSED_TICKS] = schedule->missed_ticks;
		feed->flowing = true;
		append(feeds, feed, nullptr, source->feeds[i].values);
	}
}

static void publish(struct source *source, uint64_t ts_ns)
{
	publish_record(source, ts_ns, GPURING_CAUSE_NONE);
}

/* A row's times are those of the end mark that follows it. */
static void publish_row(struct source *source, const struct source_owner *owner)
{
	struct feeds *feeds = feeds_of(source);
	const struct source_feed *rows = &source->feeds[GPURING_FEED_PROCESSES];
	struct record_owner record = { .id = owner->id, .pid = owner->pid, .gone = owner->gone };

	if (!rows->wanted)
		return;
	text_copy(record.name, sizeof(record.name), owner->name);
	text_copy(record.cgroup, sizeof(record.cgroup), owner->cgroup);
	append(feeds, &feeds->feeds[GPURING_FEED_PROCESSES], &record, rows->values);
}

int feed_open_absent(struct writer *writer, enum gpuring_feed feed, const char *note)
{
	return writer_open(writer, &(struct writer_feed){ .feed = feed, .info.note = note }, 0, 0);
}

static int open_rings(struct feeds *feeds, enum gpuring_feed which, uint64_t history_ns)
{
	const struct source_feed *from = &feeds->source.feeds[which];
	struct feed *feed = &feeds->feeds[which];
	bool has_rows = which == GPURING_FEED_PROCESSES;
	uint64_t tick_rows = has_rows ? USUAL_TICK_ROWS : 1;
	struct writer_feed described = {
		.feed = which,
		.info = { .field_count = from->field_count,
			  .min_period_ns = feeds->source.min_period_ns,
			  .intrusive = from->intrusive,
			  .extensible = from->spare_columns > 0,
			  .note = from->note },
		.fields = from->fields,
		.column_count = from->column_count + from->spare_columns,
	};

	if (!from->field_count)
		return feed_open_absent(&feed->live, which, from->note);

	int error = writer_open(&feed->live, &described,
				tick_rows * LIVE_SPAN_NS / feeds->source.min_period_ns,
				has_rows ? ROWS_BUDGET_BYTES : LIVE_BUDGET_BYTES);
	if (error || !history_ns || which < GPURING_FEED_DEVICE)
		return error;
	/* A quarter more, as a reader keeps clear of the slots about to be overwritten. */
	return writer_open_like(&feed->history, &feed->live,
				tick_rows * (history_ns / HISTORY_PERIOD_NS + 2) * 5 / 4,
				RING_MAX_BYTES / 2);
}

int feeds_open(struct feeds *feeds, uint64_t history_ns)
{
	static const struct source_sink sink = { .publish = publish,
						 .publish_gap = publish_record,
						 .publish_row = publish_row };

	feeds->source.sink = &sink;
	int error = source_open(&feeds->source);
	if (error)
		return error;
	for (enum gpuring_feed feed = 0; feed < GPURING_FEED_COUNT && !error; feed++)
		if (feeds->source.ops->feeds & 1U << feed)
			error = open_rings(feeds, feed, history_ns);
	if (error)
		feeds_close(feeds);
	else
		source_forget_fields(&feeds->source);
	return error;
}

void feeds_close(struct feeds *feeds)
{
	for (size_t i = 0; i < GPURING_FEED_COUNT; i++) {
		writer_close(&feeds->feeds[i].live);
		writer_close(&feeds->feeds[i].deep);
		writer_close(&feeds->feeds[i].history);
	}
	source_close(&feeds->source);
}

void feeds_set_wanted(struct feeds *feeds, enum gpuring_feed feed, bool wanted)
{
	feeds->source.feeds[feed].wanted = wanted;
	feeds->source.feeds[feed].lapsed |= !wanted;
	feeds->feeds[feed].flowing &= wanted;
}

int feed_deepen(struct feed *feed)
{
	if (writer_is_open(&feed->deep))
		return 0;
	return writer_open_like(&feed->deep, &feed->live, UINT32_MAX, DEEP_BUDGET_BYTES);
}
