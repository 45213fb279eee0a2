/* Sums for each process, thread or tracepoint. Past a limit, newcomers share one entry. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define ROSTER_MAX_ENTRIES 16384
#define ROSTER_NAME_BYTES 64

struct roster_entry {
	int32_t pid;
	int32_t tid;
	char name[ROSTER_NAME_BYTES]; /* tells entries apart only where `tid` is 0 */
	double rank;		      /* for roster_sort() */
	double sums[];		      /* NaN until something is added */
};

/* Starts out zeroed but for `sum_count`. */
struct roster {
	size_t sum_count;
	void *tree;
	struct roster_entry **entries;
	size_t count;
};

/* Finds or makes an entry; NULL if memory runs out. */
struct roster_entry *roster_get(struct roster *roster, int32_t pid, int32_t tid, const char *name);

/* Leaves the sum alone if the value is NaN. */
void roster_add(double *sum, double value);

/* Puts the highest rank first, and unknown ones last. */
void roster_sort(struct roster *roster);

void roster_clear(struct roster *roster);
