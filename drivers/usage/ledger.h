/* Adds up each client's increases for itself, its cgroup and the device. */
#pragma once

#include "drivers/usage/clients.h"
#include "drivers/usage/meter.h"

/* How many cgroups with no client left keep their accounts. */
#define LEDGER_EMPTY_CGROUPS_MAX 16

struct tally {
	uint64_t busy_ns[FDINFO_ENGINES_MAX]; /* running totals */
	uint32_t uncounted;		      /* a bit for each engine, at the latest look */
	uint32_t shown_uncounted;	      /* the same, as it was last published */
	uint64_t resident_bytes;	      /* or FDINFO_ABSENT, like the next */
	uint64_t total_bytes;
};

/* Of a client, or with pid 0, of a cgroup. */
struct account {
	uint64_t id;
	bool gone;
	int32_t pid;
	char name[DRM_CLIENT_NAME_BYTES];
	char cgroup[DRM_CLIENT_CGROUP_BYTES];
	struct tally tally;
	uint64_t seen_at_look;
	uint64_t client_id;
	struct meter meters[FDINFO_ENGINES_MAX];
};

/* One scan of the clients. */
struct look {
	const struct drm_client *clients;
	size_t client_count;
	uint64_t start_ns;
	uint64_t end_ns;
	bool complete;	    /* no client is missing */
	bool kernel_counts; /* busy time is known to be counted, even if no client shows it */
	bool baseline;	    /* nothing since the previous look is to be charged */
};

/* Zero it, and set the first two members. */
struct ledger {
	const struct fdinfo *layout; /* the engines, in the order of the tallies */
	bool absent_means_idle;	     /* the driver leaves out engines that a client never used */
	struct tally device;
	struct account *accounts;
	size_t account_count;
	uint64_t look_count;
	uint64_t look_start_ns;
	uint64_t look_end_ns;
	uint64_t highest_client_id;
	bool lacks_baseline; /* the GPU slept when it was due */
};

/* Accounts that end stay, marked as gone, until ledger_drop_gone(). Can fail with -ENOMEM. */
int ledger_update(struct ledger *ledger, const struct look *look);

/*
 * In place of a look at a sleeping GPU. Nothing is charged until the next look, and memory is
 * unknown, because a suspend can move buffers.
 */
void ledger_sleep(struct ledger *ledger, uint64_t now_ns, bool baseline);

void ledger_drop_gone(struct ledger *ledger);

/* Gives each account a new id and totals of 0. The device's carry on. */
void ledger_renew_accounts(struct ledger *ledger);

void ledger_free(struct ledger *ledger);
