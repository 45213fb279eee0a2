/* What a feed's ring holds. Part of RING_VERSION, and equal on 32 and 64 bits. */
#pragma once

#include <stdint.h>

/* The 64-bit words that begin every record. The columns follow, after the owner if there is one. */
enum record_word {
	RECORD_SEQUENCE,
	RECORD_TS_NS,
	RECORD_DUE_NS, /* the latest tick served: free of jitter, so readers' deadlines go by it */
	RECORD_UNMEASURED_NS, /* a running total, like the next */
	RECORD_MISSED_TICKS,
	RECORD_CAUSE,
	RECORD_HEAD_WORDS,
};

/* A total that went uncounted for a while leaps this far, so nobody subtracts across that. */
#define RECORD_TOTAL_LEAP (UINT64_C(1) << 53)

/* In the processes feed only. A record with id 0 ends a tick. */
struct record_owner {
	uint64_t id;
	int32_t pid;
	uint32_t gone;
	char name[32];
	char cgroup[208];
};
#define RECORD_OWNER_WORDS 32
static_assert(sizeof(struct record_owner) == RECORD_OWNER_WORDS * sizeof(uint64_t));

enum {
	FEED_INTRUSIVE = 1 << 0,
	FEED_EXTENSIBLE = 1 << 1,
};

enum {
	FIELD_BY_DEFAULT = 1 << 0,
	FIELD_UNCONFIRMED = 1 << 1,
};

/* Texts are offsets from the start of the description, whose last byte is 0. */
struct field_layout {
	uint32_t name, unit, description, group, formula, states;
	uint32_t id;
	uint32_t word; /* in a record. A total's holds a count, a level's or state's a double */
	uint32_t kind;
	uint32_t flags;
	double constant;
};
static_assert(sizeof(struct field_layout) == 48);

/* A ring's description: this, the fields, then the texts. */
struct feed_layout {
	uint64_t min_period_ns;
	uint32_t field_count;
	uint32_t flags;
	uint32_t note;
	uint32_t reserved[3];
	struct field_layout fields[];
};
static_assert(sizeof(struct feed_layout) == 32);
