/* The command buffer of the submit path. */
#include "drivers/msm/msm.h"

#define TYPE_4 0x40000000U /* writes registers */
#define TYPE_7 0x70000000U /* runs an opcode */

enum opcode {
	CP_WAIT_MEM_WRITES = 0x12,
	CP_THREAD_CONTROL = 0x17,
	CP_WAIT_FOR_IDLE = 0x26,
	CP_REG_TO_MEM = 0x3e,
};

#define RENDER_THREAD 1
#define COPY_64_BITS 0x40080000U
#define A5XX_TIMESTAMP_REGISTER 0x4d2
#define TIMESTAMP_REGISTER 0x980

/* Packet headers carry odd parity. */
static uint32_t parity_bit(uint32_t value)
{
	return !__builtin_parity(value);
}

static uint32_t *write_register(uint32_t *at, uint32_t reg, uint32_t value)
{
	*at++ = TYPE_4 | parity_bit(reg) << 27 | reg << 8 | parity_bit(1) << 7 | 1;
	*at++ = value;
	return at;
}

static uint32_t *run(uint32_t *at, enum opcode opcode, uint32_t payload_words)
{
	*at++ = TYPE_7 | parity_bit(opcode) << 23 | (uint32_t)opcode << 16 |
		parity_bit(payload_words) << 15 | payload_words;
	return at;
}

static uint32_t *copy_register(uint32_t *at, uint32_t reg, uint64_t address)
{
	at = run(at, CP_REG_TO_MEM, 3);
	*at++ = COPY_64_BITS | reg;
	*at++ = (uint32_t)address;
	*at++ = (uint32_t)(address >> 32);
	return at;
}

struct slot {
	uint32_t select_register;
	uint32_t counter_register;
};

/* Ours are the highest slots, because GL and Vulkan queries take the lowest. */
static void assign_slots(const struct tally *tally, struct slot *slots)
{
	const struct adreno_group *group;

	for (size_t i = 0; (group = adreno_get_group(tally->generation, i)); i++)
		for (uint32_t taken = 1; taken <= tally->planned_in_group[i]; taken++) {
			uint32_t slot = group->slot_count - taken;

			*slots++ = (struct slot){ group->select_register + slot,
						  group->counter_register + 2 * slot };
		}
}

uint32_t msm_write_commands(const struct tally *tally, uint64_t address, uint32_t *words)
{
	uint32_t timestamp_register =
		tally->generation == ADRENO_A5XX ? A5XX_TIMESTAMP_REGISTER : TIMESTAMP_REGISTER;
	struct slot slots[TALLY_MAX_COUNTERS] = {};
	uint32_t *at = run(words, CP_WAIT_FOR_IDLE, 0);

	/* Selecting every time repairs what a suspend or another program has undone. */
	assign_slots(tally, slots);
	for (uint32_t i = 0; i < tally->planned_count; i++)
		at = write_register(at, slots[i].select_register,
				    tally->counters[tally->columns[i]].selector);
	if (tally->generation == ADRENO_A7XX) {
		at = run(at, CP_THREAD_CONTROL, 1);
		*at++ = RENDER_THREAD;
	}
	at = run(at, CP_WAIT_FOR_IDLE, 0);
	at = copy_register(at, timestamp_register,
			   address + offsetof(struct msm_reading, opening_ticks));
	for (uint32_t i = 0; i < tally->planned_count; i++)
		at = copy_register(at, slots[i].counter_register,
				   address + offsetof(struct msm_reading, values) +
					   i * sizeof(uint64_t));
	at = copy_register(at, timestamp_register,
			   address + offsetof(struct msm_reading, closing_ticks));
	at = run(at, CP_WAIT_MEM_WRITES, 0);
	return (uint32_t)(at - words) * sizeof(*words);
}
