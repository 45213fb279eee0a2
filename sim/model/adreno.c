/* The counter hardware. */
#include "sim/model/state.h"

#define TICKS_PER_625_NS 12
/* The counters have run for a moment by the time the GPU can do anything. */
#define BOOT_TICKS 4000
/* The two always-on counters have no known offset, so a program must not mix them. */
#define GMU_OFFSET_TICKS 96'000'000

void adreno_init(struct sim_gpu *gpu)
{
	for (uint32_t slot = 0; slot < ADRENO_SLOT_MAX; slot++)
		gpu->adreno.slots[slot].counter = ADRENO_COUNTER(slot / ADRENO_MAX_SLOTS, 0);
	gpu->adreno.job.file = gpu->adreno.stream.file = NO_FILE;
}

void adreno_select(struct sim_gpu *gpu, uint32_t slot, uint32_t selector)
{
	struct counter_slot *chosen = &gpu->adreno.slots[slot];
	uint32_t counter = ADRENO_COUNTER(slot / ADRENO_MAX_SLOTS, selector);

	if (chosen->counter == counter)
		return;
	chosen->offset += sim_counter_total(gpu, chosen->counter) - sim_counter_total(gpu, counter);
	chosen->counter = counter;
	chosen->has_reading = false;
}

void adreno_break_chain(struct sim_gpu *gpu)
{
	for (uint32_t slot = 0; gpu->adreno.has_sample && slot < ADRENO_SLOT_MAX; slot++)
		gpu->adreno.slots[slot].has_reading = false;
	gpu->adreno.has_sample = false;
}

void adreno_zero_counters(struct sim_gpu *gpu)
{
	for (uint32_t slot = 0; slot < gpu->adreno.group_count * ADRENO_MAX_SLOTS; slot++)
		gpu->adreno.slots[slot].offset =
			-sim_counter_total(gpu, gpu->adreno.slots[slot].counter);
	adreno_break_chain(gpu);
}

void adreno_forget(struct sim_gpu *gpu)
{
	for (uint32_t slot = 0; slot < gpu->adreno.group_count * ADRENO_MAX_SLOTS; slot++)
		if (!gpu->adreno.slots[slot].streamed)
			adreno_select(gpu, slot, 0);
	adreno_zero_counters(gpu);
	gpu->adreno.stream.seqno = 0;
}

void adreno_reset_for_another(struct sim_gpu *gpu)
{
	gpu->timeline.suspends++;
	gpu->timeline.woke_ns = gpu->timeline.now_ns;
	adreno_forget(gpu);
}

void adreno_reset(struct sim_gpu *gpu)
{
	gpu->adreno.faults++;
	gpu->adreno.job.file = NO_FILE;
	adreno_reset_for_another(gpu);
}

uint64_t adreno_processor_ticks(const struct sim_gpu *gpu)
{
	bool restarts = gpu->adreno.generation != ADRENO_A8XX;
	uint64_t ns = gpu->timeline.now_ns - (restarts ? gpu->timeline.woke_ns : 0);

	return BOOT_TICKS + ns * TICKS_PER_625_NS / 625;
}

uint64_t adreno_stream_ticks(const struct sim_gpu *gpu)
{
	bool gmu = gpu->hardware.kernel >= LINUX(7, 2) && gpu->adreno.generation != ADRENO_A5XX;

	return adreno_processor_ticks(gpu) + (gmu ? GMU_OFFSET_TICKS : 0);
}

void adreno_begin_sample(struct sim_gpu *gpu)
{
	struct adreno *adreno = &gpu->adreno;

	if (adreno->has_sample)
		gpu->sampled_busy_ns += gpu->timeline.busy_ns - adreno->sample_busy_ns;
	adreno->sample_busy_ns = gpu->timeline.busy_ns;
	adreno->has_sample = true;
}

uint64_t adreno_read_slot(struct sim_gpu *gpu, uint32_t slot, uint32_t noise)
{
	struct counter_slot *chosen = &gpu->adreno.slots[slot];
	uint32_t floor = gpu->noise_floors[chosen->counter];

	if (gpu->timeline.stage != STAGE_REST)
		chosen->offset += sim_noise(floor, noise);

	uint64_t value = chosen->offset + (floor ? 0 : sim_counter_total(gpu, chosen->counter));
	if (chosen->has_reading)
		gpu->delivered[chosen->counter] += value - chosen->reading;
	chosen->reading = value;
	chosen->has_reading = true;
	return value;
}
