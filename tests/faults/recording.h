/* An exporter's session on one feed, into JSON lines, a Perfetto trace and Prometheus at once. */
#pragma once

#include "tests/faults/audit.h"

struct recording;

/* Its samples go through `audit` too. NULL if the sampler is away. */
struct recording *recording_open(struct audit *audit, uint64_t period_ns, uint64_t wake_ns);

int recording_get_fd(const struct recording *recording);
void recording_pump(struct recording *recording);

/* Ends it, and holds the sums of each output against the audit's. */
void recording_close(struct recording *recording);
