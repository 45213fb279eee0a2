/* The tracepoints of the process, and which are on. The caller holds the process lock. */
#pragma once

#include "trace/gpuring-trace.h"

/* Each file that declares a tracepoint adds and removes it once. */
void switches_add(struct gpuring_tracepoint *tracepoint, bool recording);
void switches_remove(struct gpuring_tracepoint *tracepoint);

/* Turns on the tracepoints that their variables and defaults select, or turns all off. */
void switches_apply(bool recording);

/* Logs, once, the names in the variables that belong to no tracepoint. */
void switches_report_unknown(void);
