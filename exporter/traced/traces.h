/* All the running traces together: traced's commands to them, and their answers. */
#pragma once

#include "exporter/traced/instance.h"

/* Carries out a command, or begins to. After an error the connection is of no more use. */
int traces_obey(struct instance_host *host, struct frame *frame);

/* Passes on the applications' events that are ready, or with `last` all that are left. */
void traces_drain_events(struct instance_host *host, bool last);

/* Does all that can be done now. Returns when to call it again if no descriptor says so. */
uint64_t traces_advance(struct instance_host *host, uint64_t now_ns);

/* Ends each instance as if traced had asked, and begins a gap in its trace. */
void traces_leave(struct instance_host *host);

/* Drops them, with the connection and the shared memory. */
void traces_disconnect(struct instance_host *host);
