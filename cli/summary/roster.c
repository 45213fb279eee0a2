#include "cli/summary/roster.h"

#include "base/array.h"
#include "base/text.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare_keys(const void *left_entry, const void *right_entry)
{
	const struct roster_entry *left = left_entry;
	const struct roster_entry *right = right_entry;

	if (left->pid != right->pid)
		return left->pid < right->pid ? -1 : 1;
	if (left->tid != right->tid)
		return left->tid < right->tid ? -1 : 1;
	return left->tid ? 0 : strcmp(left->name, right->name);
}

static struct roster_entry *add_entry(struct roster *roster, const struct roster_entry *key)
{
	struct roster_entry **entries =
		array_grow(roster->entries, roster->count, sizeof(struct roster_entry *));

	if (!entries)
		return nullptr;
	roster->entries = entries;

	struct roster_entry *entry = malloc(sizeof(*entry) + roster->sum_count * sizeof(double));
	if (!entry)
		return nullptr;
	*entry = *key;
	for (size_t i = 0; i < roster->sum_count; i++)
		entry->sums[i] = NAN;
	if (!tsearch(entry, &roster->tree, compare_keys)) {
		free(entry);
		return nullptr;
	}
	return entries[roster->count++] = entry;
}

struct roster_entry *roster_get(struct roster *roster, int32_t pid, int32_t tid, const char *name)
{
	struct roster_entry key = { .pid = pid, .tid = tid };

	text_copy(key.name, sizeof(key.name), name);

	struct roster_entry **found = tfind(&key, &roster->tree, compare_keys);
	if (!found && roster->count >= ROSTER_MAX_ENTRIES) {
		key = (struct roster_entry){ .name = "(all others)" };
		found = tfind(&key, &roster->tree, compare_keys);
	}
	if (!found)
		return add_entry(roster, &key);
	/* A thread names itself after it starts. */
	if (*key.name)
		memcpy((*found)->name, key.name, sizeof(key.name));
	return *found;
}

void roster_add(double *sum, double value)
{
	if (!isnan(value))
		*sum = isnan(*sum) ? value : *sum + value;
}

static int compare_ranks(const void *left_slot, const void *right_slot)
{
	const struct roster_entry *left = *(struct roster_entry *const *)left_slot;
	const struct roster_entry *right = *(struct roster_entry *const *)right_slot;
	double left_rank = isnan(left->rank) ? -INFINITY : left->rank;
	double right_rank = isnan(right->rank) ? -INFINITY : right->rank;

	if (left_rank != right_rank)
		return left_rank > right_rank ? -1 : 1;
	return compare_keys(left, right);
}

void roster_sort(struct roster *roster)
{
	if (roster->count)
		qsort(roster->entries, roster->count, sizeof(struct roster_entry *), compare_ranks);
}

void roster_clear(struct roster *roster)
{
	tdestroy(roster->tree, free);
	free(roster->entries);
	*roster = (struct roster){};
}
