/* What a trace's config asks for, as taps on the sampler. Whatever cannot be had is logged. */
#pragma once

#include "exporter/traced/instance.h"

/* Opens and starts the taps of an instance that has its GPUs. */
void request_open_taps(struct instance *instance);

/* If the sampler refused the countables of this tap, starts it again without them. */
void request_retry_refused(struct instance *instance, struct tap *tap);

void request_close_taps(struct instance *instance);
