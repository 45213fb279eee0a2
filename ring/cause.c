#include "base/array.h"
#include "ring/gpuring.h"

const char *gpuring_cause_name(enum gpuring_cause cause)
{
	static const char *const names[] = {
		[GPURING_CAUSE_NONE] = "none",
		[GPURING_CAUSE_OFF] = "off",
		[GPURING_CAUSE_GPU_RESET] = "gpu-reset",
		[GPURING_CAUSE_SUSPEND] = "suspend",
		[GPURING_CAUSE_TAKEN] = "taken",
		[GPURING_CAUSE_DENIED] = "denied",
		[GPURING_CAUSE_TIMEOUT] = "timeout",
		[GPURING_CAUSE_INTERRUPTED] = "interrupted",
		[GPURING_CAUSE_OVERFLOW] = "overflow",
		[GPURING_CAUSE_RECONFIGURED] = "reconfigured",
		[GPURING_CAUSE_UNPLUGGED] = "unplugged",
		[GPURING_CAUSE_SAMPLER_RESTART] = "sampler-restart",
		[GPURING_CAUSE_ERROR] = "error",
	};

	return names[(unsigned)cause < ARRAY_SIZE(names) ? cause : GPURING_CAUSE_ERROR];
}
