#include "sampler/demand.h"

#include "base/clock.h"

#include <stdlib.h>

/* Roughly what waking one client costs, with some to spare. */
#define WAKE_COST_NS (25 * NS_PER_US)
/* On a board with no time between ticks, the first in the list would else get every turn. */
#define LONGEST_DELAY_NS (10 * NS_PER_MS)

void demand_notify(struct demand *demand)
{
	/* Pairs with demand_take_change(). */
	atomic_store(&demand->changed, true);
	alarm_ring(&demand->alarm);
}

bool demand_take_change(struct demand *demand)
{
	return atomic_load_explicit(&demand->changed, memory_order_relaxed) &&
	       atomic_exchange(&demand->changed, false);
}

static void unlock_and_notify(struct demand *demand)
{
	pthread_mutex_unlock(&demand->lock);
	demand_notify(demand);
}

struct subscriber *demand_join(struct demand *demand, int socket, const struct request *request)
{
	struct subscriber *subscriber = malloc(sizeof(*subscriber));

	if (!subscriber)
		return nullptr;
	*subscriber =
		(struct subscriber){ .socket = socket, .wake_due_ns = NEVER, .request = *request };
	pthread_mutex_lock(&demand->lock);
	subscriber->next = demand->subscribers;
	demand->subscribers = subscriber;
	unlock_and_notify(demand);
	return subscriber;
}

void demand_sync(struct demand *demand, struct subscriber *subscriber)
{
	pthread_mutex_lock(&demand->lock);
	subscriber->syncs_asked++;
	unlock_and_notify(demand);
}

bool demand_is_empty(struct demand *demand)
{
	pthread_mutex_lock(&demand->lock);
	bool empty = !demand->subscribers;
	pthread_mutex_unlock(&demand->lock);
	return empty;
}

static void unlink_and_free(struct subscriber **link)
{
	struct subscriber *subscriber = *link;

	*link = subscriber->next;
	free(subscriber);
}

void demand_leave(struct demand *demand, struct subscriber *subscriber)
{
	struct subscriber **link = &demand->subscribers;

	pthread_mutex_lock(&demand->lock);
	while (*link != subscriber)
		link = &(*link)->next;
	/* Only the source's thread may give countables back. */
	subscriber->socket = -1;
	if (!subscriber->countable_count)
		unlink_and_free(link);
	unlock_and_notify(demand);
}

static void count_in(struct demand *demand, struct subscriber *subscriber,
		     struct demand_summary *summary)
{
	subscriber->syncs_owed += subscriber->syncs_asked;
	subscriber->syncs_asked = 0;
	if (subscriber->state == SUBSCRIBER_AWAITING_BASELINE || subscriber->syncs_owed) {
		demand->answers_owed = true;
		summary->history_asked |= subscriber->request.rewind_ns > 0;
	}
	summary->feeds |= 1U << subscriber->request.feed;
	summary->needs_clock |= !subscriber->request.ignores_clock;
	/* Among equals the oldest, last in the list, sets the phase. */
	if (subscriber->period_ns <= summary->period_ns) {
		summary->period_ns = subscriber->period_ns;
		summary->phase_ns = subscriber->deadline_ns;
	}
}

static bool has_reader(const struct demand *demand, const struct writer *writer)
{
	for (const struct subscriber *each = demand->subscribers; each; each = each->next)
		if (each->writer == writer)
			return true;
	return false;
}

struct demand_summary demand_review(struct demand *demand, struct feeds *feeds)
{
	struct demand_summary summary = { .period_ns = NEVER };

	demand->answers_owed = false;
	pthread_mutex_lock(&demand->lock);
	for (struct subscriber **link = &demand->subscribers; *link;) {
		struct subscriber *subscriber = *link;

		if (subscriber->socket < 0) {
			subscriber_release(subscriber, feeds);
			summary.countables_changed = true;
			unlink_and_free(link);
			continue;
		}
		if (subscriber->state == SUBSCRIBER_NEW) {
			subscriber_admit(subscriber, feeds);
			summary.countables_changed |= subscriber->countable_count > 0;
		}
		if (subscriber->state != SUBSCRIBER_REFUSED)
			count_in(demand, subscriber, &summary);
		link = &subscriber->next;
	}
	for (size_t i = 0; i < GPURING_FEED_COUNT; i++)
		if (!has_reader(demand, &feeds->feeds[i].deep))
			writer_close(&feeds->feeds[i].deep);
	pthread_mutex_unlock(&demand->lock);
	return summary;
}

void demand_plan_wakes(struct demand *demand, const struct feeds *feeds)
{
	pthread_mutex_lock(&demand->lock);
	for (struct subscriber *each = demand->subscribers; each; each = each->next)
		subscriber_plan_wake(each, feeds);
	pthread_mutex_unlock(&demand->lock);
	demand->wake_due_ns = 0;
}

void demand_serve(struct demand *demand, const struct feeds *feeds, const char *message)
{
	const struct schedule *schedule = &feeds->schedule;
	bool answering = demand->answers_owed;
	bool has_time = true;

	if (!answering && schedule->due_ns < demand->wake_due_ns)
		return;
	demand->answers_owed = false;
	demand->wake_due_ns = NEVER;
	pthread_mutex_lock(&demand->lock);
	for (struct subscriber *each = demand->subscribers; each; each = each->next) {
		if (each->socket < 0)
			continue;
		if (answering)
			demand->answers_owed |= subscriber_answer(each, feeds, message);
		/* A crowd of readers is spread over several ticks rather than delay one. */
		if (each->wake_due_ns <= schedule->due_ns &&
		    (has_time || schedule->due_ns - each->wake_due_ns > LONGEST_DELAY_NS)) {
			subscriber_wake(each, feeds);
			has_time = boottime_ns() + WAKE_COST_NS < schedule->next_ns;
		}
		demand->wake_due_ns = MIN(demand->wake_due_ns, each->wake_due_ns);
	}
	pthread_mutex_unlock(&demand->lock);
}
