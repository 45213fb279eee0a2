/* A command processor that knows only what sampling needs. Anything else is a violation. */
#include "base/text.h"
#include "sim/model/state.h"

#include <string.h>

#define TYPE_REGISTERS 4
#define TYPE_OPCODE 7
#define OPCODE_WAIT_MEM_WRITES 0x12
#define OPCODE_THREAD_CONTROL 0x17
#define OPCODE_WAIT_FOR_IDLE 0x26
#define OPCODE_REG_TO_MEM 0x3e
#define COPY_64_BITS (1U << 30)
#define REGISTER_MASK 0x3ffff
#define THREAD_RENDER 1U
#define THREAD_BINNING 2U
#define THREAD_BOTH (THREAD_RENDER | THREAD_BINNING)
#define TIMESTAMP_REGISTER_A5XX 0x4d2
#define TIMESTAMP_REGISTER 0x980

struct processor {
	struct sim_board *board;
	struct sim_gpu *gpu;
	uint8_t *memory;
	uint32_t threads;
};

static bool refuse(const struct processor *processor, const char *what, uint32_t value)
{
	sim_violation(processor->board, "%s (0x%x)", what, value);
	return false;
}

static bool has_odd_parity(uint32_t field, uint32_t header, unsigned parity_bit)
{
	return (uint32_t)__builtin_parity(field) != (header >> parity_bit & 1);
}

/* Some of the binning pipe's groups have their twins' selects, and differ only by thread. */
static bool hears_thread(const struct processor *processor, const struct counter_group *group)
{
	const struct adreno *adreno = &processor->gpu->adreno;
	uint32_t thread = text_starts_with(group->name, "BV_") ? THREAD_BINNING : THREAD_RENDER;

	for (uint32_t i = 0; i < adreno->group_count; i++)
		if (&adreno->groups[i] != group &&
		    adreno->groups[i].select_register == group->select_register)
			return processor->threads & thread;
	return true;
}

static bool write_register(const struct processor *processor, uint32_t address, uint32_t value)
{
	const struct adreno *adreno = &processor->gpu->adreno;
	bool known = false;

	for (uint32_t i = 0; i < adreno->group_count; i++) {
		const struct counter_group *group = &adreno->groups[i];
		uint32_t slot = address - group->select_register;

		if (slot >= group->slot_count ||
		    (adreno->generation == ADRENO_A8XX && strcmp(group->name, "VSC") != 0))
			continue;
		if (slot < group->kernel_slots)
			return refuse(processor, "a write to a reserved slot", address);
		if (hears_thread(processor, group))
			adreno_select(processor->gpu, i * ADRENO_MAX_SLOTS + slot, value);
		known = true;
	}
	return known || refuse(processor, "a write to a protected register", address);
}

static bool read_register(const struct processor *processor, uint32_t address, uint64_t *value)
{
	struct sim_gpu *gpu = processor->gpu;
	const struct adreno *adreno = &gpu->adreno;

	if (address ==
	    (adreno->generation == ADRENO_A5XX ? TIMESTAMP_REGISTER_A5XX : TIMESTAMP_REGISTER)) {
		*value = adreno_processor_ticks(gpu);
		return true;
	}
	for (uint32_t i = 0; i < adreno->group_count; i++) {
		uint32_t word = address - adreno->groups[i].counter_register;

		if (word % 2 || word / 2 >= adreno->groups[i].slot_count)
			continue;
		if (word / 2 < adreno->groups[i].kernel_slots)
			return refuse(processor, "a read of a reserved slot", address);
		*value = adreno_read_slot(gpu, i * ADRENO_MAX_SLOTS + word / 2,
					  scramble(gpu->timeline.now_ns + address));
		return true;
	}
	return refuse(processor, "a read of a protected register", address);
}

static bool is_writable(const struct processor *processor, uint64_t offset)
{
	const struct msm_job *job = &processor->gpu->adreno.job;
	const struct msm_file *file = &processor->board->state->files[job->file].msm;

	for (uint32_t i = 0; i < file->bo_count; i++)
		if (job->writable_bos >> i & 1 && offset >= file->bos[i].offset &&
		    offset - file->bos[i].offset < file->bos[i].bytes)
			return offset % sizeof(uint64_t) == 0;
	return false;
}

static bool copy_to_memory(const struct processor *processor, const uint32_t *payload)
{
	uint64_t offset = ((uint64_t)payload[2] << 32 | payload[1]) - MSM_FIRST_GPU_ADDRESS;
	uint32_t how = payload[0] & ~(uint32_t)REGISTER_MASK;
	uint64_t value = 0;

	if (how != COPY_64_BITS && how != (COPY_64_BITS | 2U << 18))
		return refuse(processor, "a copy that is not one 64-bit read", payload[0]);
	if (processor->threads != THREAD_RENDER)
		return refuse(processor, "a copy outside the render thread", processor->threads);
	if (!is_writable(processor, offset))
		return refuse(processor, "a copy to memory that the job may not write", payload[1]);
	if (!read_register(processor, payload[0] & REGISTER_MASK, &value))
		return false;
	memcpy(processor->memory + offset, &value, sizeof(value));
	return true;
}

static bool run_opcode(struct processor *processor, uint32_t opcode, const uint32_t *payload,
		       uint32_t count)
{
	if ((opcode == OPCODE_WAIT_FOR_IDLE || opcode == OPCODE_WAIT_MEM_WRITES) && count == 0)
		return true;
	if (opcode == OPCODE_REG_TO_MEM && count == 3)
		return copy_to_memory(processor, payload);
	if (opcode != OPCODE_THREAD_CONTROL || count != 1 ||
	    processor->gpu->adreno.generation < ADRENO_A7XX)
		return refuse(processor, "an unknown opcode, or one of the wrong length", opcode);
	processor->threads = payload[0] & THREAD_BOTH;
	return true;
}

/* Runs the packet at `*at` and steps over it. */
static bool run_packet(struct processor *processor, const uint32_t **at, const uint32_t *end)
{
	uint32_t header = *(*at)++;
	const uint32_t *payload = *at;
	bool registers = header >> 28 == TYPE_REGISTERS;
	uint32_t count = header & (registers ? 0x7f : 0x3fff);
	uint32_t subject = registers ? header >> 8 & REGISTER_MASK : header >> 16 & 0x7f;

	if (!registers && header >> 28 != TYPE_OPCODE)
		return refuse(processor, "a packet of an unknown type", header);
	if (!has_odd_parity(count, header, registers ? 7 : 15) ||
	    !has_odd_parity(subject, header, registers ? 27 : 23))
		return refuse(processor, "a header with bad parity", header);
	if (count > (size_t)(end - payload))
		return refuse(processor, "a packet that runs past its buffer", header);
	*at += count;
	if (!registers)
		return run_opcode(processor, subject, payload, count);
	for (uint32_t i = 0; i < count; i++)
		if (!write_register(processor, subject + i, payload[i]))
			return false;
	return true;
}

bool msm_execute(struct sim_board *board, struct sim_gpu *gpu, struct msm_bo commands)
{
	struct processor processor = {
		.board = board,
		.gpu = gpu,
		.memory = sim_file_memory(board->state, gpu->adreno.job.file),
		.threads = gpu->adreno.generation >= ADRENO_A7XX ? THREAD_BOTH : THREAD_RENDER,
	};
	const uint32_t *at = (const void *)(processor.memory + commands.offset);
	size_t words = commands.bytes / sizeof(*at);
	const uint32_t *end = at + words;

	while (at < end)
		if (!run_packet(&processor, &at, end))
			return false;
	return true;
}
