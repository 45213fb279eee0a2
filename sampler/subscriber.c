#include "sampler/subscriber.h"

#include "base/clock.h"
#include "base/socket.h"
#include "base/text.h"

#include <errno.h>

/* A reader that is never woken comes when it likes, so it gets more room. */
#define UNWOKEN_SLACK_NS (250 * NS_PER_MS)

static void send_reply(int socket, struct reply *reply, const char *message,
		       const struct socket_fds *fds)
{
	reply->version = PROTOCOL_VERSION;
	text_copy(reply->message, sizeof(reply->message), message);
	/* A client that misses an answer would wait for ever; hung up on, it attaches again. */
	if (socket_send(socket, reply, sizeof(*reply), fds) || reply->type == REPLY_REFUSED)
		shutdown(socket, SHUT_RDWR);
}

void refuse(int socket, int error, const char *message)
{
	send_reply(socket, &(struct reply){ .type = REPLY_REFUSED, .error = error }, message,
		   nullptr);
}

void subscriber_release(struct subscriber *subscriber, struct feeds *feeds)
{
	while (subscriber->countable_count)
		feeds->source.ops->remove_countable(
			&feeds->source,
			subscriber->countable_columns[--subscriber->countable_count]);
}

static int reserve(struct subscriber *subscriber, struct feeds *feeds, const char **problem)
{
	const struct request *request = &subscriber->request;
	struct source *source = &feeds->source;

	*problem = "the sampler keeps no history of this; set \"history\" in its configuration";
	if (request->rewind_ns && !writer_is_open(&feeds->feeds[request->feed].history))
		return -ENODATA;
	*problem = "this GPU has no countables to add";
	if (request->countable_count && !source->feeds[request->feed].spare_columns)
		return -ENOENT;

	*problem = source->problem;
	while (subscriber->countable_count < request->countable_count) {
		int column = source->ops->add_countable(
			source, request->countables[subscriber->countable_count]);

		if (column < 0)
			return column;
		subscriber->countable_columns[subscriber->countable_count++] = (uint32_t)column;
	}
	return 0;
}

/* The deep ring if the live one would leave the reader too little time to be late. */
static const struct writer *choose_writer(const struct subscriber *subscriber, struct feeds *feeds)
{
	const struct request *request = &subscriber->request;
	struct feed *feed = &feeds->feeds[request->feed];
	uint64_t period_ns = subscriber->period_ns;
	uint64_t slack_ns =
		request->wake_ns == GPURING_WAKE_NEVER ? UNWOKEN_SLACK_NS : GPURING_WAKE_DEFAULT;

	if (request->rewind_ns)
		return &feed->history;
	if (feeds->schedule.period_ns)
		period_ns = MIN(period_ns, feeds->schedule.period_ns);
	if (request->feed < GPURING_FEED_DEVICE &&
	    writer_half_ring_ticks(&feed->live) * period_ns < slack_ns && feed_deepen(feed) == 0)
		return &feed->deep;
	return &feed->live;
}

void subscriber_admit(struct subscriber *subscriber, struct feeds *feeds)
{
	const struct request *request = &subscriber->request;
	const char *problem;
	int error = reserve(subscriber, feeds, &problem);

	subscriber->period_ns =
		MAX(request->period_ns,
		    request->rewind_ns ? HISTORY_PERIOD_NS : feeds->source.min_period_ns);
	subscriber->wake_due_ns = NEVER;
	subscriber->state = error ? SUBSCRIBER_REFUSED : SUBSCRIBER_AWAITING_BASELINE;
	if (error) {
		refuse(subscriber->socket, error, problem);
		subscriber_release(subscriber, feeds);
	} else {
		subscriber->writer = choose_writer(subscriber, feeds);
	}
}

static struct reply_position choose_baseline(struct subscriber *subscriber,
					     const struct feeds *feeds)
{
	const struct writer *writer = subscriber->writer;
	uint64_t now_ns = feeds->feeds[subscriber->request.feed].head[RECORD_TS_NS];
	uint64_t rewind_ns = MIN(subscriber->request.rewind_ns, now_ns);
	uint64_t period_ns = subscriber->period_ns;
	struct reply_position position = { .period_ns = period_ns };

	/* The last tick may be long past: no first interval of less than half a period. */
	subscriber->deadline_ns = feeds->schedule.due_ns + period_ns;
	if (subscriber->deadline_ns < now_ns + period_ns / 2)
		subscriber->deadline_ns += feeds->schedule.period_ns;
	position.deadline_ns = subscriber->deadline_ns;
	position.slot = writer->tick_start;
	if (rewind_ns) {
		position.slot = writer_find_tick(writer, now_ns - rewind_ns, &position.deadline_ns);
		position.deadline_ns += period_ns / 2;
	}
	for (uint32_t i = 0; i < subscriber->countable_count; i++)
		position.countable_words[i] =
			writer->first_column + subscriber->countable_columns[i];
	return position;
}

bool subscriber_answer(struct subscriber *subscriber, const struct feeds *feeds,
		       const char *message)
{
	const struct writer *writer = subscriber->writer;

	if (subscriber->state == SUBSCRIBER_AWAITING_BASELINE) {
		if (!feeds->feeds[subscriber->request.feed].flowing || !writer->sequence)
			return true;
		send_reply(subscriber->socket,
			   &(struct reply){ .type = REPLY_ATTACHED,
					    .position = choose_baseline(subscriber, feeds) },
			   message, &(struct socket_fds){ .fds = { writer->fd }, .count = 1 });
		subscriber->state = SUBSCRIBER_ATTACHED;
		subscriber_plan_wake(subscriber, feeds);
	}
	if (subscriber->state == SUBSCRIBER_ATTACHED && subscriber->syncs_owed) {
		struct reply synced = { .type = REPLY_SYNCED,
					.position = { .slot = writer->tick_end - 1,
						      .sync_count = subscriber->syncs_owed } };

		send_reply(subscriber->socket, &synced, message, nullptr);
		subscriber->syncs_owed = 0;
	}
	return false;
}

void subscriber_plan_wake(struct subscriber *subscriber, const struct feeds *feeds)
{
	const struct request *request = &subscriber->request;

	if (subscriber->state != SUBSCRIBER_ATTACHED || request->wake_ns == GPURING_WAKE_NEVER)
		return;

	uint64_t half_ring_ns =
		writer_half_ring_ticks(subscriber->writer) * feeds->schedule.period_ns;
	/* A stream's records come in batches, and the wake-up only after one. */
	uint64_t delay_ns =
		MIN(request->wake_ns, half_ring_ns - MIN(half_ring_ns, feeds->source.drain_ns));
	/* Waiting gains nothing beyond the last deadline that the delay covers. */
	uint64_t wait_ns = delay_ns - delay_ns % subscriber->period_ns;
	uint64_t latest_ns = subscriber->deadline_ns + wait_ns;
	/* At round times: readers woken together cost less than readers woken one by one. */
	uint64_t round_ns = latest_ns - latest_ns % (wait_ns + subscriber->period_ns);

	subscriber->wake_due_ns = MAX(round_ns, subscriber->deadline_ns);
	/* A reader of rows needs every tick, or it would miss the processes that came and went. */
	if (request->feed == GPURING_FEED_PROCESSES)
		subscriber->wake_due_ns =
			MIN(subscriber->wake_due_ns, feeds->schedule.due_ns + half_ring_ns);
}

void subscriber_wake(struct subscriber *subscriber, const struct feeds *feeds)
{
	/* If the queue is full, a wake-up is waiting already. */
	send(subscriber->socket, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
	subscriber->deadline_ns = deadline_after(subscriber->deadline_ns, subscriber->period_ns,
						 feeds->schedule.due_ns);
	subscriber_plan_wake(subscriber, feeds);
}
