#include "exporter/traced/traces.h"

#include "base/array.h"
#include "base/file.h"
#include "exporter/collector/collector.h"
#include "exporter/traced/ipc.pb.h"

static void add_event(void *context, const struct event *event)
{
	for (struct instance *each = ((struct instance_host *)context)->instances; each;
	     each = each->next)
		instance_add_event(each, event);
}

void traces_drain_events(struct instance_host *host, bool last)
{
	if (host->collector)
		host->collector->drain(host->collector, add_event, host, last);
}

/* Applications write events only while some trace takes them. */
static void follow_demand_for_events(struct instance_host *host)
{
	bool wanted = false;

	for (struct instance *each = host->instances; each; each = each->next)
		wanted |= each->takes_events && !each->stopping;
	if (!host->collector || wanted == host->collecting)
		return;
	host->collecting = wanted;
	collector_set_tracing(host->collector, wanted);
	if (!wanted)
		traces_drain_events(host, true);
}

void traces_disconnect(struct instance_host *host)
{
	while (host->instances)
		instance_close(host->instances);
	follow_demand_for_events(host);
	shared_memory_unmap(&host->memory);
	port_close(&host->port);
	host->latest_flush_id = host->answered_flush_id = 0;
}

/* Returns whether there was any. */
static bool for_each_named(struct instance_host *host, const struct buffer *ids,
			   void (*act)(struct instance *instance))
{
	bool found = false;

	for (struct instance *each = host->instances; each; each = each->next) {
		for (size_t i = 0; i < numbers_count(ids); i++) {
			if (each->config.instance_id != numbers_get(ids, i))
				continue;
			found = true;
			if (!each->stopping)
				act(each);
		}
	}
	return found;
}

/* A trace that waits for a trigger can end without having started, and wants its answer too. */
static void stop_instance(struct instance_host *host, const struct buffer *ids)
{
	traces_drain_events(host, false);
	if (!for_each_named(host, ids, instance_stop) && numbers_count(ids))
		port_call(&host->port, METHOD_NOTIFY_STOPPED, NotifyInstance_fields,
			  &(NotifyInstance){ numbers_get(ids, 0) });
}

int traces_obey(struct instance_host *host, struct frame *frame)
{
	int error = 0;

	switch (frame->kind) {
	case FRAME_SHARE_MEMORY:
		error = shared_memory_map(&host->memory, host->port.memory_fd, frame->page_bytes);
		file_close(&host->port.memory_fd);
		break;
	case FRAME_START:
		error = instance_open(host, &frame->config);
		break;
	case FRAME_STOP:
		stop_instance(host, &frame->instance_ids);
		break;
	case FRAME_FLUSH:
		traces_drain_events(host, false);
		host->latest_flush_id = MAX(host->latest_flush_id, frame->flush_id);
		for_each_named(host, &frame->instance_ids, instance_flush);
		break;
	case FRAME_CLEAR:
		for_each_named(host, &frame->instance_ids, instance_clear);
		break;
	default:
		break;
	}
	return error;
}

/* An answer covers every earlier flush too, of any trace. Returns 0 if there is none to give. */
static uint64_t take_completed_flush(struct instance_host *host)
{
	uint64_t id = host->latest_flush_id;

	for (const struct instance *each = host->instances; each; each = each->next)
		if (each->flush_id)
			id = MIN(id, each->flush_id - 1);
	if (id <= host->answered_flush_id)
		return 0;
	host->answered_flush_id = id;
	return id;
}

uint64_t traces_advance(struct instance_host *host, uint64_t now_ns)
{
	uint64_t due_ns = UINT64_MAX;

	follow_demand_for_events(host);
	for (struct instance *each = host->instances, *next; each; each = next) {
		uint64_t instance_due_ns = instance_advance(each, now_ns);

		due_ns = MIN(due_ns, instance_due_ns);
		next = each->next;
		if (each->stopped)
			instance_close(each);
	}
	shared_memory_commit(&host->memory, &host->port, take_completed_flush(host));
	return due_ns;
}

void traces_leave(struct instance_host *host)
{
	for (struct instance *each = host->instances; each; each = each->next) {
		if (each->stopping)
			continue;
		each->chunks.target.leaves_early = true;
		instance_stop(each);
	}
}
