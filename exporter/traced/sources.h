/* The data sources that traced is offered, each with the counters that it can record. */
#pragma once

#include "exporter/traced/gpus.h"
#include "exporter/traced/port.h"

#define SOURCE_COUNTERS "gpu.counters" /* every GPU; with ".DRIVER" after it, that driver's */
#define SOURCE_EVENTS "gpu.renderstages"

/* The feeds that a source describes, and that a config with no ids or names records. */
#define SOURCE_OFFERED_FEEDS (1U << GPURING_FEED_COUNTERS | 1U << GPURING_FEED_DEVICE)

bool source_serves(const char *name, const struct gpuring_gpu *gpu);

void sources_offer_events(struct port *port);

/* Changes the counter sources from those of `before` to those of `now`. Either may be NULL. */
void sources_offer_counters(struct port *port, const struct gpus *before, const struct gpus *now);
