/* Applications' events in a trace: GPU work as render stages, the rest under its process. */
#pragma once

#include "exporter/perfetto/sequence.h"

void events_write(struct sequence *sequence, const struct event *event);
