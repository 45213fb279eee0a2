/* One data source in one running trace, from traced's start to the answer to its stop. */
#pragma once

#include "exporter/traced/gpus.h"
#include "exporter/traced/tap.h"

/* What all instances share. */
struct instance_host {
	int epoll_fd;
	struct port port;
	struct shared_memory memory;
	struct gpus *gpus;
	bool gpus_are_fresh; /* no query is running whose answer a new instance should wait for */
	struct instance *instances;
	struct event_source *collector; /* NULL if events are off */
	bool collecting;
	bool heap_has_holes; /* much has been freed that the next samples will not need */
	uint64_t latest_flush_id;
	uint64_t answered_flush_id;
	uint16_t last_writer_id;
};

struct instance {
	struct instance_host *host;
	struct instance *next;
	struct source_config config;
	struct chunk_writer chunks;
	struct perfetto_writer *writer; /* NULL once stopped and complete */
	struct gpus *gpus;		/* NULL until it has its taps */
	struct tap *taps;
	bool takes_events;
	bool starting;
	bool stopping;
	bool stopped;	      /* traced has been told: close it */
	uint64_t flush_id;    /* the oldest that it has yet to complete, or 0 */
	uint64_t patience_ns; /* when to stop waiting for the sampler; 0 if not waiting */
	uint64_t chunk_due_ns;
	uint32_t due_chunk;
	uint64_t dropped_events;
};

/* Takes over the config, and adds an instance to the host's list. */
int instance_open(struct instance_host *host, struct source_config *config);

/* Removes it from the list, and tells traced nothing. */
void instance_close(struct instance *instance);

/* traced's commands. instance_advance() carries them out. */
void instance_flush(struct instance *instance);
void instance_stop(struct instance *instance);
void instance_clear(struct instance *instance);

void instance_add_event(struct instance *instance, const struct event *event);

/* Does all that can be done now. Returns when to call it again if no descriptor says so. */
uint64_t instance_advance(struct instance *instance, uint64_t now_ns);
