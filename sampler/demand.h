/*
 * Who wants a source's feeds. The server's thread adds to it; the source's thread does the rest.
 * No call holds the lock while it waits for the kernel's driver or for a client.
 */
#pragma once

#include "sampler/subscriber.h"

#include <pthread.h>
#include <stdatomic.h>

struct demand {
	pthread_mutex_t lock;
	struct subscriber *subscribers;
	atomic_bool changed;
	struct alarm alarm; /* rung after each change */

	/* The source's thread alone uses these. */
	bool answers_owed;
	uint64_t wake_due_ns; /* the earliest of any subscriber */
};

/* What the subscribers ask for together. */
struct demand_summary {
	uint64_t period_ns; /* the shortest, or NEVER */
	uint64_t phase_ns;  /* a deadline of that subscriber; 0 if it has none yet */
	uint32_t feeds;
	bool countables_changed;
	bool history_asked;
	bool needs_clock;
};

/* The server's side. After demand_leave() the socket is the server's to close. */
struct subscriber *demand_join(struct demand *demand, int socket, const struct request *request);
void demand_sync(struct demand *demand, struct subscriber *subscriber);
void demand_leave(struct demand *demand, struct subscriber *subscriber);
void demand_notify(struct demand *demand);
bool demand_is_empty(struct demand *demand);

/* The source's side. */

/* Whether there was a change since the last call. */
bool demand_take_change(struct demand *demand);

/* Admits the new subscribers and frees those that left, with the rings only they read. */
struct demand_summary demand_review(struct demand *demand, struct feeds *feeds);

/* After the source's period has changed. */
void demand_plan_wakes(struct demand *demand, const struct feeds *feeds);

/* After a record: sends the answers owed, and the wake-ups for which there is time. */
void demand_serve(struct demand *demand, const struct feeds *feeds, const char *message);
