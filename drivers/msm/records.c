#include "drivers/msm/records.h"

#include "base/array.h"
#include "base/clock.h"
#include "drivers/msm/kernel.h"

/* By how much a change of clock can lengthen the estimate of a wake. */
#define WAKE_ERROR_NS (100 * NS_PER_MS)
#define EDGE_NS NS_PER_US
#define MOSTLY_BUSY 0.5

size_t records_size(const struct tally *tally)
{
	return offsetof(struct record, values) + tally->planned_count * sizeof(uint64_t);
}

void records_begin(struct records *records, struct tally *tally, uint64_t period_ns, char *buffer)
{
	*records = (struct records){ .tally = tally,
				     .period_ns = period_ns,
				     .record_bytes = records_size(tally),
				     .doubt = GPURING_CAUSE_RECONFIGURED };
	records->buffer = buffer;
}

static size_t count_held(const struct records *records)
{
	return records->held_bytes / records->record_bytes;
}

static const struct record *get_held(const struct records *records, size_t position)
{
	return (const void *)(records->buffer + position * records->record_bytes);
}

/* The FIFO's end can cut a record in two; the first piece waits at the front for the rest. */
static void drop_held(struct records *records, size_t count)
{
	memcpy(&records->previous, get_held(records, count - 1), records->record_bytes);
	records->has_previous = true;
	records->held_bytes -= count * records->record_bytes;
	memmove(records->buffer, get_held(records, count), records->held_bytes);
}

static const struct record *get_before(const struct records *records, size_t position)
{
	if (position)
		return get_held(records, position - 1);
	return records->has_previous ? &records->previous : nullptr;
}

static bool continues(const struct records *records, size_t position)
{
	const struct record *before = get_before(records, position);
	const struct record *record = get_held(records, position);

	return before && record->sequence == before->sequence + 1 &&
	       record->ticks > before->ticks &&
	       tally_follows(records->tally, before->values, record->values);
}

size_t records_find_break(const struct records *records)
{
	size_t end = count_held(records);

	while (end && continues(records, end - 1))
		end--;
	return end || records->placed ? end : MIN(count_held(records), 1);
}

uint64_t records_newest_ticks(const struct records *records)
{
	return get_held(records, count_held(records) - 1)->ticks;
}

static uint64_t time_of(const struct records *records, const struct record *record, uint64_t now_ns)
{
	return MIN(records->offset_ns + msm_ticks_to_ns(record->ticks), now_ns);
}

/* Without an anchor, `guess_ns` serves only to say how far a gap has come. */
static void set_offset(struct records *records, const struct record *record,
		       const struct records_news *news, bool anchored, uint64_t guess_ns)
{
	records->placed = anchored;
	records->offset_ns = anchored ? news->offset_ns : guess_ns - msm_ticks_to_ns(record->ticks);
}

uint64_t records_take_baseline(struct records *records, const struct records_news *news)
{
	set_offset(records, get_held(records, 0), news, news->anchored, news->now_ns);
	drop_held(records, 1);
	return time_of(records, &records->previous, news->now_ns);
}

/* A sleeping GPU sends nothing, but readers still expect a record each period. */
static void publish_idle(struct records *records, uint64_t end_ns)
{
	struct tally *tally = records->tally;
	uint64_t period_ns = records->period_ns;
	uint64_t count =
		end_ns > tally->published_ns ? (end_ns - tally->published_ns) / period_ns : 0;
	uint64_t last_ns = tally->published_ns + count * period_ns;

	for (count = MIN(count, RECORDS_PER_BATCH); count; count--)
		tally_publish(tally, last_ns - (count - 1) * period_ns, GPURING_CAUSE_NONE);
}

void records_publish_sleep(struct records *records, uint64_t now_ns)
{
	if (records->doubt)
		tally_publish(records->tally, now_ns, records->doubt);
	records->doubt = GPURING_CAUSE_NONE;
	records->waking = false;
	records->slept = true;
	publish_idle(records, now_ns);
}

/* The time from power-up to `first`, from its cycles at the clock that followed; 0 if unknown. */
static uint64_t time_awake(const struct records *records, const struct record *first,
			   const struct record *second, uint64_t longest_ns)
{
	uint32_t clock = records->tally->clock_position;
	uint64_t cycles = second->values[clock] - first->values[clock];

	if (!records->cleared || !records->tally->counters[TALLY_BUSY_NS].counted || !cycles)
		return 0;

	double awake_ns = (double)msm_ticks_to_ns(second->ticks - first->ticks) *
			  (double)first->values[clock] / (double)cycles;
	return awake_ns < (double)longest_ns ? (uint64_t)awake_ns : 0;
}

/*
 * The first record after a sleep waits for a period and for the job that woke the GPU. Its clock
 * and busy cycles count from power-up, which gives the busy time. No countable is known for that
 * interval, as the kernel may have restored the selects only after the job. The moment's gap on
 * each side makes slower readers end their intervals there too.
 */
static void publish_power_up(struct records *records, const struct record *first, uint64_t ts_ns,
			     uint64_t awake_ns)
{
	static const uint64_t cleared[TALLY_MAX_COUNTERS];
	struct tally *tally = records->tally;
	uint64_t asleep_until_ns = ts_ns - MIN(awake_ns + EDGE_NS, ts_ns);

	publish_idle(records, asleep_until_ns);
	if (asleep_until_ns > tally->published_ns)
		tally_publish(tally, asleep_until_ns, GPURING_CAUSE_NONE);
	tally_show(tally, TALLY_CLOCK);
	tally_publish(tally, tally->published_ns + EDGE_NS, GPURING_CAUSE_SUSPEND);
	tally_add_busy(tally, cleared, first->values, awake_ns);
	tally_show(tally, TALLY_CLOCK);
	tally_publish(tally, ts_ns - EDGE_NS, GPURING_CAUSE_NONE);
	tally_show(tally, tally->column_count);
}

/* If the moment of power-up is unknown, all since the GPU was last seen asleep is a gap. */
static void publish_wake(struct records *records, const struct record *first,
			 const struct record *second, uint64_t now_ns)
{
	struct tally *tally = records->tally;
	uint64_t ts_ns = MAX(time_of(records, first, now_ns), EDGE_NS);
	uint64_t silence_ns = ts_ns - MIN(tally->published_ns, ts_ns);
	uint64_t awake_ns = time_awake(records, first, second, silence_ns + WAKE_ERROR_NS);

	if (awake_ns)
		publish_power_up(records, first, ts_ns, awake_ns);
	tally_publish(tally, ts_ns, GPURING_CAUSE_SUSPEND);
	records->waking = false;
}

static void publish_step(struct records *records, size_t position, uint64_t now_ns)
{
	const struct record *before = get_before(records, position);
	const struct record *record = get_held(records, position);
	struct tally *tally = records->tally;

	if (records->waking)
		publish_wake(records, before, record, now_ns);

	double share = tally_add(tally, before->values, record->values,
				 msm_ticks_to_ns(record->ticks - before->ticks));
	tally_show(tally, tally->column_count);
	tally_publish(tally, time_of(records, record, now_ns), GPURING_CAUSE_NONE);
	/* A GPU idles before it sleeps. One that falls silent while busy is being recovered. */
	records->doubt = share > MOSTLY_BUSY ? GPURING_CAUSE_GPU_RESET : GPURING_CAUSE_NONE;
	/* A full FIFO can take two fetches, and the records were dropped after the second. */
	if (tally->published_ns < records->overflowed_ns)
		records->doubt = GPURING_CAUSE_OVERFLOW;
}

/* GPURING_CAUSE_NONE if the GPU simply slept. */
static enum gpuring_cause cause_of_break(const struct records *records,
					 const struct records_news *news)
{
	if (news->faulted)
		return GPURING_CAUSE_GPU_RESET;
	if (records->slept || news->suspended || !records->placed)
		return records->doubt;
	return GPURING_CAUSE_OVERFLOW;
}

static void publish_break(struct records *records, size_t position, bool anchored,
			  const struct records_news *news)
{
	const struct record *before = get_before(records, position);
	const struct record *record = get_held(records, position);
	struct tally *tally = records->tally;
	enum gpuring_cause cause = cause_of_break(records, news);
	uint32_t clock = tally->clock_position;

	set_offset(records, record, news, anchored, tally->published_ns);
	records->slept = false;
	records->waking = !cause && anchored;
	records->cleared = !before || record->values[clock] < before->values[clock];
	records->doubt = cause ? cause : GPURING_CAUSE_SUSPEND;
	if (cause)
		tally_publish(tally, time_of(records, record, news->now_ns), cause);
}

/*
 * The GPU's clock starts again at a wake or a reset, so an anchor places only the records after the
 * last break. The time of any others is unknown, and they become part of a gap.
 */
void records_publish(struct records *records, size_t last_break, const struct records_news *news)
{
	size_t count = count_held(records);

	if (!last_break && news->anchored)
		records->offset_ns = news->offset_ns;
	for (size_t i = 0; i < count; i++) {
		bool is_last_break = i + 1 == last_break;

		if (is_last_break || (i < last_break && !continues(records, i)))
			publish_break(records, i, news->anchored && is_last_break, news);
		else if (records->placed)
			publish_step(records, i, news->now_ns);
	}
	if (count)
		drop_held(records, count);
	if (count && !records->placed)
		tally_publish(records->tally, time_of(records, &records->previous, news->now_ns),
			      records->doubt);
	if (news->overflowed) {
		records->doubt = GPURING_CAUSE_OVERFLOW;
		records->overflowed_ns = news->now_ns;
	}
}
