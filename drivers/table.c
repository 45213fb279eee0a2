/* Which source serves which GPU. */
#include "base/array.h"
#include "drivers/source.h"

const struct source_ops *source_find(const struct gpu *gpu, enum gpuring_feed feed)
{
	static const struct source_ops *const sources[] = { &panfrost_source, &msm_source,
							    &usage_source };

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		if (sources[i]->feeds & 1U << feed &&
		    (!sources[i]->driver || strcmp(sources[i]->driver, gpu->driver) == 0))
			return sources[i];
	return nullptr;
}
