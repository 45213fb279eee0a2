/* PERFCNTR_CONFIG: reserves slots, or opens the stream. The checks are in the kernel's order. */
#include "base/array.h"
#include "sim/model/drm.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#define FLAG_STREAM 1U
#define FLAG_UPDATE 2U
#define LARGEST_SHIFT 27
#define RECORD_HEADER_BYTES 16

struct configure_request {
	uint32_t flags;
	uint32_t group_count;
	uint64_t groups;
	uint64_t period_ns;
	uint32_t fifo_shift;
	uint32_t group_stride;
};

struct group_entry {
	char name[16];
	uint32_t count;
	uint32_t pad;
	uint64_t selectors;
};

/* What a request asks for, once checked. */
struct plan {
	bool stream;
	bool short_of_slots;
	uint32_t named_groups; /* a bit for each */
	uint8_t counts[ADRENO_MAX_GROUPS];
	uint32_t slot_count;
	uint16_t slots[ADRENO_SLOT_MAX];
	uint32_t selectors[ADRENO_SLOT_MAX];
};

static int check_request(const struct sim_gpu *gpu, const struct configure_request *request)
{
	const struct adreno *adreno = &gpu->adreno;

	if (adreno->no_firmware || adreno->generation < ADRENO_A6XX)
		return -ENXIO;
	if (request->flags & ~(FLAG_STREAM | FLAG_UPDATE) ||
	    request->group_count > adreno->group_count ||
	    (request->group_count && (!request->group_stride || !request->groups)))
		return -EINVAL;
	if (!(request->flags & FLAG_STREAM))
		return request->period_ns || request->fifo_shift ? -EINVAL : 0;
	if (!msm_is_privileged(gpu))
		return -EPERM;
	if (!request->group_count || !request->period_ns || request->fifo_shift > LARGEST_SHIFT)
		return -EINVAL;
	return adreno->stream.file != NO_FILE || gpu->taken ? -EBUSY : 0;
}

static uint32_t largest_reservation(const struct sim_state *state, uint32_t gpu, uint32_t group)
{
	uint32_t largest = state->gpus[gpu].adreno.groups[group].foreign_slots;

	for (const struct sim_file *file = state->files; file < state->files + SIM_FILE_MAX; file++)
		if (file->open && file->gpu == gpu)
			largest = MAX(largest, file->msm.reserved_slots[group]);
	return largest;
}

static uint32_t free_slots(const struct sim_state *state, uint32_t gpu, uint32_t group, bool stream)
{
	const struct adreno *adreno = &state->gpus[gpu].adreno;
	uint32_t usable = adreno->groups[group].slot_count - adreno->groups[group].kernel_slots;
	uint32_t taken = stream ? largest_reservation(state, gpu, group) : 0;

	for (uint32_t slot = 0; slot < ADRENO_MAX_SLOTS; slot++)
		taken += adreno->slots[group * ADRENO_MAX_SLOTS + slot].streamed;
	return usable - MIN(usable, taken);
}

/* Returns the entry's group. */
static int check_entry(const struct adreno *adreno, const struct plan *plan,
		       const struct group_entry *entry)
{
	uint32_t group = 0;

	while (group < adreno->group_count &&
	       strncmp(adreno->groups[group].name, entry->name, sizeof(entry->name)) != 0)
		group++;
	if (entry->pad || group == adreno->group_count || plan->named_groups >> group & 1 ||
	    entry->count > adreno->groups[group].slot_count - adreno->groups[group].kernel_slots)
		return -EINVAL;
	if (plan->stream ? entry->count && !entry->selectors : entry->selectors != 0)
		return -EINVAL;
	return plan->stream && entry->count && sim_bad_pointer(entry->selectors) ? -EFAULT
										 : (int)group;
}

/* A stream takes the highest slots, in ascending order. */
static void plan_slots(const struct adreno *adreno, struct plan *plan, uint32_t group,
		       const struct group_entry *entry)
{
	const uint32_t *selectors = sim_pointer(entry->selectors);
	uint32_t first = group * ADRENO_MAX_SLOTS + adreno->groups[group].slot_count - entry->count;

	for (uint32_t i = 0; i < entry->count; i++) {
		plan->slots[plan->slot_count] = (uint16_t)(first + i);
		plan->selectors[plan->slot_count++] = selectors[i];
	}
}

static int plan_group(struct sim_board *board, uint32_t gpu,
		      const struct configure_request *request, uint32_t position, struct plan *plan)
{
	const struct adreno *adreno = &board->state->gpus[gpu].adreno;
	char *place = sim_pointer(request->groups + (uint64_t)position * request->group_stride);
	struct group_entry entry = { .count = 0 };

	if (sim_bad_pointer(request->groups))
		return -EFAULT;
	memcpy(&entry, place, MIN(sizeof(entry), request->group_stride));

	int found = check_entry(adreno, plan, &entry);
	if (found < 0)
		return found;

	uint32_t group = (uint32_t)found;
	uint32_t available = free_slots(board->state, gpu, group, plan->stream);
	plan->named_groups |= 1U << group;
	plan->counts[group] = (uint8_t)entry.count;
	plan->short_of_slots |= entry.count > available;
	if (entry.count > available && request->flags & FLAG_UPDATE)
		memcpy(place + offsetof(struct group_entry, count), &available, sizeof(available));
	if (plan->stream && !entry.count)
		sim_violation(board, "a stream with the empty group %s",
			      adreno->groups[group].name);
	if (plan->stream)
		plan_slots(adreno, plan, group, &entry);
	return 0;
}

static int open_stream(struct sim_board *board, uint32_t index,
		       const struct configure_request *request, const struct plan *plan)
{
	struct sim_gpu *gpu = &board->state->gpus[index];
	struct msm_stream *stream = &gpu->adreno.stream;
	struct sim_file *file = nullptr;

	if (1U << request->fifo_shift <= RECORD_HEADER_BYTES + sizeof(uint64_t) * plan->slot_count)
		return -EINVAL;
	if (request->fifo_shift > MSM_FIFO_MAX_SHIFT)
		return -ENOMEM;

	int error = sim_take_failure(&gpu->start_failure);
	int fd = error ? error : sim_drm_add_file(board, index, O_RDONLY | O_CLOEXEC, &file);
	if (!file)
		return fd;
	stream->file = file->slot;
	stream->period_ns = request->period_ns;
	stream->due_ns = gpu->timeline.now_ns + request->period_ns;
	stream->fifo_bytes = 1U << request->fifo_shift;
	stream->written_bytes = stream->read_bytes = stream->seqno = 0;
	stream->slot_count = plan->slot_count;
	for (uint32_t i = 0; i < plan->slot_count; i++) {
		stream->slots[i] = plan->slots[i];
		gpu->adreno.slots[plan->slots[i]].streamed = true;
		adreno_select(gpu, plan->slots[i], plan->selectors[i]);
	}
	adreno_break_chain(gpu);
	gpu->adreno.streams++;
	board->state->has_streams = true;
	return fd;
}

int msm_configure(struct sim_board *board, struct sim_file *file, void *argument)
{
	const struct configure_request *request = argument;
	struct plan plan = { .stream = request->flags & FLAG_STREAM };

	sim_drm_reap(board);

	int error = check_request(&board->state->gpus[file->gpu], request);
	for (uint32_t i = 0; !error && i < request->group_count; i++)
		error = plan_group(board, file->gpu, request, i, &plan);
	if (error || plan.short_of_slots)
		return error ? error : -E2BIG;
	if (plan.stream)
		return open_stream(board, file->gpu, request, &plan);
	memcpy(file->msm.reserved_slots, plan.counts, sizeof(plan.counts));
	return 0;
}
