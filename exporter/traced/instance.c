#include "exporter/traced/instance.h"

#include "base/array.h"
#include "base/log.h"
#include "exporter/collector/loss.h"
#include "exporter/traced/ipc.pb.h"
#include "exporter/traced/request.h"
#include "exporter/traced/sources.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Longer than a Mali dump can take to time out, and well within traced's own 5 s. */
#define PATIENCE_NS (2 * NS_PER_S)
/* traced gives no sign when it frees a chunk. */
#define FULL_RETRY_NS (10 * NS_PER_MS)
#define CHUNK_MAX_AGE_NS NS_PER_S
/* For what cannot wait in a ring: events, and the samples that a flush or a stop asks for. */
#define MAX_BACKLOG_BYTES ((size_t)1024 * 1024)

/* Ids go round, because traced takes a writer that starts again as one that lost data. */
static int find_writer_id(struct instance_host *host)
{
	for (unsigned tries = 0; tries < CHUNKS_MAX_WRITER_ID; tries++) {
		const struct instance *user = host->instances;

		host->last_writer_id = host->last_writer_id % CHUNKS_MAX_WRITER_ID + 1;
		while (user && user->chunks.writer_id != host->last_writer_id)
			user = user->next;
		if (!user)
			return host->last_writer_id;
	}
	return -EUSERS;
}

int instance_open(struct instance_host *host, struct source_config *config)
{
	int writer_id = host->memory.pages ? find_writer_id(host) : -EPROTO;
	struct instance *instance = writer_id > 0 ? malloc(sizeof(*instance)) : nullptr;

	if (!instance)
		return writer_id < 0 ? writer_id : -ENOMEM;
	*instance = (struct instance){ .host = host,
				       .next = host->instances,
				       .config = *config,
				       .takes_events = strcmp(config->name, SOURCE_EVENTS) == 0,
				       .starting = true,
				       .patience_ns = boottime_ns() + PATIENCE_NS };
	*config = (struct source_config){};
	host->instances = instance;
	chunk_writer_init(&instance->chunks, &host->memory, (uint16_t)writer_id,
			  instance->config.target_buffer);
	instance->chunks.target.joined_late = host->port.sync_id;
	port_call(&host->port, METHOD_REGISTER_WRITER, TraceWriter_fields,
		  &(TraceWriter){ .writer_id = (uint32_t)writer_id,
				  .has_target_buffer = true,
				  .target_buffer = instance->config.target_buffer });
	instance->writer = perfetto_writer_open(&instance->chunks.target);
	return instance->writer ? 0 : -ENOMEM;
}

/* The sampler is let go at once, even if traced is slow to take the last packets. */
static void close_writer(struct instance *instance)
{
	if (instance->writer &&
	    (perfetto_writer_close(instance->writer) || instance->chunks.backlog.failed))
		log_error("%s: memory ran out, so the trace is incomplete", instance->config.name);
	instance->writer = nullptr;
	request_close_taps(instance);
}

void instance_close(struct instance *instance)
{
	struct instance **link = &instance->host->instances;

	while (*link != instance)
		link = &(*link)->next;
	*link = instance->next;
	close_writer(instance);
	gpus_release(instance->gpus);
	chunk_writer_free(&instance->chunks);
	source_config_free(&instance->config);
	free(instance);
}

static void sync_taps(struct instance *instance)
{
	for (struct tap *tap = instance->taps; tap; tap = tap->next)
		tap_sync(tap);
}

/* A flush joins one that is under way: if each asked for more, frequent ones would never end. */
void instance_flush(struct instance *instance)
{
	if (instance->flush_id)
		return;
	instance->flush_id = instance->host->latest_flush_id;
	if (!instance->patience_ns)
		instance->patience_ns = boottime_ns() + PATIENCE_NS;
	sync_taps(instance);
}

void instance_stop(struct instance *instance)
{
	instance->stopping = true;
	instance->patience_ns = boottime_ns() + PATIENCE_NS;
	sync_taps(instance);
}

void instance_clear(struct instance *instance)
{
	if (instance->writer && !chunk_writer_is_blocked(&instance->chunks))
		perfetto_writer_restart(instance->writer);
}

void instance_add_event(struct instance *instance, const struct event *event)
{
	if (!instance->takes_events || !instance->writer)
		return;
	if (instance->chunks.backlog.bytes < MAX_BACKLOG_BYTES)
		perfetto_writer_event(instance->writer, event);
	else
		instance->dropped_events++;
}

static void write_event(void *writer, const struct event *event)
{
	perfetto_writer_event(writer, event);
}

static void report_dropped_events(struct instance *instance)
{
	event_report_loss(write_event, instance->writer, 0, "", "traced-full",
			  instance->dropped_events);
	instance->dropped_events = 0;
}

static bool needs_taps(const struct instance *instance)
{
	return !instance->takes_events && !instance->gpus && !instance->stopping;
}

/* Returns whether the sampler still owes an answer. */
static bool pump_taps(struct instance *instance)
{
	bool awaiting = needs_taps(instance);

	if (awaiting && instance->host->gpus_are_fresh && instance->host->gpus) {
		instance->gpus = gpus_hold(instance->host->gpus);
		instance->patience_ns = boottime_ns() + PATIENCE_NS;
		request_open_taps(instance);
		awaiting = false;
	}
	for (struct tap *tap = instance->taps; tap; tap = tap->next) {
		if (tap->ready)
			tap_pump(tap, instance->patience_ns ? MAX_BACKLOG_BYTES : 0);
		request_retry_refused(instance, tap);
		awaiting |= tap->awaiting;
	}
	return awaiting;
}

/* Later samples may never run out, if traced takes them more slowly than they come. */
static bool has_synced_samples_left(const struct instance *instance)
{
	for (const struct tap *tap = instance->taps; tap; tap = tap->next)
		if (tap->ready && tap->position_ns < tap->synced_ns)
			return true;
	return false;
}

static void notify(struct instance *instance, enum method method)
{
	port_call(&instance->host->port, method, NotifyInstance_fields,
		  &(NotifyInstance){ instance->config.instance_id });
}

/* The sampler has answered, or has had its time: write what a start, flush or stop waited for. */
static void settle(struct instance *instance)
{
	instance->patience_ns = 0;
	report_dropped_events(instance);
	for (struct tap *tap = instance->taps; tap; tap = tap->next) {
		tap->late = true;
		if (instance->stopping || (instance->flush_id && tap->refusal))
			tap_mark_silence(tap);
	}
	if (instance->starting && !instance->stopping)
		notify(instance, METHOD_NOTIFY_STARTED);
	instance->host->heap_has_holes |= instance->starting || instance->stopping;
	instance->starting = false;
	if (instance->stopping)
		close_writer(instance);
	else if (instance->flush_id)
		perfetto_writer_flush(instance->writer);
}

/* Completes a flush or a stop that has settled, once all its packets are in chunks. */
static void hand_over(struct instance *instance)
{
	struct instance_host *host = instance->host;

	if (instance->patience_ns || chunk_writer_is_blocked(&instance->chunks) ||
	    !(instance->flush_id || instance->stopping) || instance->stopped)
		return;
	chunk_writer_end_chunk(&instance->chunks);
	instance->flush_id = 0;
	if (!instance->stopping)
		return;
	shared_memory_commit(&host->memory, &host->port, 0);
	port_call(&host->port, METHOD_UNREGISTER_WRITER, TraceWriter_fields,
		  &(TraceWriter){ .writer_id = instance->chunks.writer_id });
	notify(instance, METHOD_NOTIFY_STOPPED);
	instance->stopped = true;
}

/* A slow source would else keep its packets from a trace that is being written to a file. */
static void end_old_chunk(struct instance *instance, uint64_t now_ns)
{
	if (instance->due_chunk == instance->chunks.chunk_count) {
		if (now_ns < instance->chunk_due_ns)
			return;
		chunk_writer_end_chunk(&instance->chunks);
	}
	instance->due_chunk = instance->chunks.chunk_count;
	instance->chunk_due_ns = now_ns + CHUNK_MAX_AGE_NS;
}

uint64_t instance_advance(struct instance *instance, uint64_t now_ns)
{
	struct chunk_writer *chunks = &instance->chunks;

	chunk_writer_retry(chunks);
	hand_over(instance); /* before newer samples fill the chunks again */
	if (instance->writer && !chunk_writer_is_blocked(chunks)) {
		report_dropped_events(instance);
		perfetto_writer_refresh(instance->writer, now_ns);
	}

	bool awaiting = pump_taps(instance) && now_ns < instance->patience_ns;
	if (instance->patience_ns && !awaiting && !has_synced_samples_left(instance))
		settle(instance);
	hand_over(instance);
	end_old_chunk(instance, now_ns);
	if (chunk_writer_is_blocked(chunks))
		return now_ns + FULL_RETRY_NS;
	return instance->patience_ns ? instance->patience_ns : UINT64_MAX;
}
