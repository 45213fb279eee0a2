/* One tracer's way to record the same events. */
#pragma once

#include <stdint.h>

#define TRACER_EVENTS_PER_CALL 100

void tracer_open(void);

/* Fires TRACER_EVENTS_PER_CALL tracepoints, and does all that the application has to for them. */
void tracer_fire(uint64_t frame, const char *label);

/* The tracepoints alone, for when they are off. */
void tracer_fire_only(uint64_t frame, const char *label);
