/* Fields under Prometheus's conventions: base units in the name, variants in labels. */
#pragma once

#include "exporter/output.h"
#include "exporter/prometheus/page.h"

/* Adds the series of a stream's field, whose `value` is a running sum if it is a total. */
void series_add(struct page *page, const struct stream *stream, size_t position,
		const struct labels *labels, double value);
