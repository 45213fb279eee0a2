/* LTTng reads this file several times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tests/bench/tracepoint_lttng.h"

#if !defined(TRACEPOINT_LTTNG_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define TRACEPOINT_LTTNG_H

#include <lttng/tracepoint.h>

/* clang-format off */
// NOLINTNEXTLINE
LTTNG_UST_TRACEPOINT_EVENT(bench, draw,
	LTTNG_UST_TP_ARGS(uint64_t, frame, uint64_t, index, double, depth, const char *, label),
	LTTNG_UST_TP_FIELDS(
		lttng_ust_field_integer(uint64_t, frame, frame)
		lttng_ust_field_integer(uint64_t, index, index)
		lttng_ust_field_float(double, depth, depth)
		lttng_ust_field_string(label, label)))
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
