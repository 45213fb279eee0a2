/* Any bytes from the stream, cut anywhere, with any news: time must only move forward. */
#include "tests/msm/rig.h"

/* Each fetch begins with one of these. */
struct step {
	uint8_t length;
	uint8_t asleep : 1, overflowed : 1, suspended : 1, faulted : 1, anchored : 1;
	uint16_t wait_ms;
	int32_t offset_us;
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct rig rig;
	const uint8_t *end = data + size;
	uint64_t now_ns = RIG_START_NS;
	struct step step;

	rig_open(&rig);
	while ((size_t)(end - data) >= sizeof(step)) {
		memcpy(&step, data, sizeof(step));
		data += sizeof(step);
		now_ns += (step.wait_ms + 1) * NS_PER_MS;

		size_t length = MIN(step.length, (size_t)(end - data));
		rig_feed(&rig, data, length,
			 &(struct records_news){ .now_ns = now_ns,
						 .overflowed = step.overflowed,
						 .suspended = step.suspended,
						 .faulted = step.faulted,
						 .anchored = step.anchored,
						 .offset_ns = now_ns + (uint64_t)step.offset_us *
									       NS_PER_US });
		data += length;
		if (step.asleep)
			records_publish_sleep(&rig.records, now_ns);
		if (rig.ts_ns > now_ns + NS_PER_MS ||
		    rig.records.held_bytes >= sizeof(struct rig_record))
			abort();
	}
	return 0;
}
