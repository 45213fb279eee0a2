#include "trace/switches.h"

#include "base/log.h"

#include <stdlib.h>
#include <string.h>

#define SEPARATORS ", \t\r\n"

struct item {
	const char *name;
	size_t length;
	bool on;
};

static struct gpuring_tracepoint *tracepoints;

static bool next_item(const char **list, struct item *item)
{
	if (!*list)
		return false;

	const char *text = *list + strspn(*list, SEPARATORS);
	if (!*text)
		return false;
	item->on = *text != '-';
	item->name = text + (*text == '-' || *text == '+');
	item->length = strcspn(item->name, SEPARATORS);
	*list = item->name + item->length;
	return true;
}

static bool item_is(const struct item *item, const char *name)
{
	return !strncmp(item->name, name, item->length) && !name[item->length];
}

static bool item_covers(const struct item *item, const struct gpuring_tracepoint *tracepoint)
{
	return item_is(item, "all") || item_is(item, tracepoint->names);
}

static bool is_selected(const struct gpuring_tracepoint *tracepoint)
{
	const char *list = getenv(tracepoint->variable);
	bool selected = !(tracepoint->flags & GPURING_TRACE_OFF_BY_DEFAULT);

	for (struct item item; next_item(&list, &item);)
		if (item_covers(&item, tracepoint))
			selected = item.on;
	return selected;
}

static void apply(struct gpuring_tracepoint *tracepoint, bool recording)
{
	bool on = recording && is_selected(tracepoint->begin ? tracepoint->begin : tracepoint);

	__atomic_store_n(&tracepoint->enabled, on, __ATOMIC_RELAXED);
}

void switches_add(struct gpuring_tracepoint *tracepoint, bool recording)
{
	if (tracepoint->users++)
		return;
	tracepoint->next = tracepoints;
	tracepoints = tracepoint;
	apply(tracepoint, recording);
}

void switches_remove(struct gpuring_tracepoint *tracepoint)
{
	struct gpuring_tracepoint **place = &tracepoints;

	if (--tracepoint->users)
		return;
	while (*place != tracepoint)
		place = &(*place)->next;
	*place = tracepoint->next;
}

void switches_apply(bool recording)
{
	for (struct gpuring_tracepoint *each = tracepoints; each; each = each->next)
		apply(each, recording);
}

/* The first tracepoint of that variable, among those that `item` covers unless it is NULL. */
static const struct gpuring_tracepoint *find(const char *variable, const struct item *item)
{
	const struct gpuring_tracepoint *each = tracepoints;

	while (each &&
	       (strcmp(each->variable, variable) != 0 || (item && !item_covers(item, each))))
		each = each->next;
	return each;
}

void switches_report_unknown(void)
{
	static bool reported;
	bool found = false;

	for (const struct gpuring_tracepoint *each = tracepoints; each && !reported;
	     each = each->next) {
		const char *list =
			find(each->variable, nullptr) == each ? getenv(each->variable) : nullptr;

		for (struct item item; next_item(&list, &item);) {
			if (find(each->variable, &item))
				continue;
			log_error("%s: no tracepoint is named '%.*s'; write names such as '-%s'",
				  each->variable, (int)item.length, item.name, each->names);
			found = true;
		}
	}
	reported |= found;
}
