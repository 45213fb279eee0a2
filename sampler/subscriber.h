/* One attached reader as a source's thread sees it: what it is owed, and when to wake it. */
#pragma once

#include "ring/protocol.h"
#include "sampler/alarm.h"
#include "sampler/feeds.h"

enum subscriber_state {
	SUBSCRIBER_NEW,
	SUBSCRIBER_AWAITING_BASELINE,
	SUBSCRIBER_ATTACHED,
	SUBSCRIBER_REFUSED,
};

struct subscriber {
	struct subscriber *next;
	int socket; /* -1 once the client has left */
	enum subscriber_state state;
	const struct writer *writer; /* of the ring that it reads */
	unsigned syncs_asked;
	unsigned syncs_owed; /* asked before the next sample begins, so that it can answer them */
	uint64_t period_ns;
	uint64_t deadline_ns; /* its first that it has not been woken for */
	uint64_t wake_due_ns;
	uint32_t countable_count;
	uint32_t countable_columns[PROTOCOL_MAX_COUNTABLES];
	struct request request;
};

/* Refuses whatever was asked on a socket, and hangs up. */
void refuse(int socket, int error, const char *message);

/* Chooses its ring and reserves what the request needs, or refuses it. */
void subscriber_admit(struct subscriber *subscriber, struct feeds *feeds);

/* Gives back what subscriber_admit() reserved. */
void subscriber_release(struct subscriber *subscriber, struct feeds *feeds);

/* Sends the answers that the latest record allows. Returns whether any is still owed. */
bool subscriber_answer(struct subscriber *subscriber, const struct feeds *feeds,
		       const char *message);

/* Sets `wake_due_ns`, after a wake-up or a change of the source's period. */
void subscriber_plan_wake(struct subscriber *subscriber, const struct feeds *feeds);

void subscriber_wake(struct subscriber *subscriber, const struct feeds *feeds);
