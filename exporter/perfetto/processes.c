#include "exporter/perfetto/processes.h"

#include "base/array.h"
#include "exporter/perfetto/descriptor.h"
#include "exporter/perfetto/tracks.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A DRM client or a cgroup. */
struct owner {
	uint64_t id;
	int32_t pid;
	struct label process;
	struct label title;
	bool seen; /* in the present interval */
	bool gone;
	bool memory_changed;
	double memory_bytes;
	double shown[]; /* each track's present value; NaN before its first */
};

struct processes {
	struct sequence *sequence;
	const struct stream *stream;
	size_t memory_position; /* SIZE_MAX if not selected */
	struct owner **owners;
	size_t owner_count;
	bool repeat;
};

struct processes *processes_open(struct sequence *sequence, const struct stream *stream)
{
	struct processes *processes = malloc(sizeof(*processes));

	if (!processes)
		return nullptr;
	*processes = (struct processes){ sequence, stream, .memory_position = SIZE_MAX };
	for (size_t i = 0; i < stream->selected_count; i++)
		if (strcmp(stream->fields[i]->name, PROCESSES_MEMORY_FIELD) == 0)
			processes->memory_position = i;
	return processes;
}

static struct owner *add_owner(struct processes *processes, const struct gpuring_owner *source)
{
	const struct stream *stream = processes->stream;
	struct owner **owners =
		array_grow(processes->owners, processes->owner_count, sizeof(struct owner *));

	if (!owners)
		return nullptr;
	processes->owners = owners;

	struct owner *owner = calloc(1, sizeof(*owner) + stream->selected_count * sizeof(double));
	if (!owner)
		return nullptr;
	owner->id = source->id;
	owner->pid = source->pid;
	owner->title = source->pid ? label_format("GPU %" PRIu32 " client %" PRIu64,
						  stream->gpu->index, source->id)
				   : label_format("GPU %" PRIu32 " cgroup %s", stream->gpu->index,
						  source->cgroup);
	for (size_t i = 0; i < stream->selected_count; i++)
		owner->shown[i] = NAN;
	owners[processes->owner_count++] = owner;
	return owner;
}

static struct owner *find_owner(struct processes *processes, const struct gpuring_owner *source)
{
	for (size_t i = 0; i < processes->owner_count; i++)
		if (processes->owners[i]->id == source->id &&
		    processes->owners[i]->pid == source->pid)
			return processes->owners[i];
	return add_owner(processes, source);
}

static void write_value(struct processes *processes, struct owner *owner, size_t position,
			uint64_t ts_ns, double value)
{
	struct sequence *sequence = processes->sequence;
	const struct gpuring_field *field = processes->stream->fields[position];
	uint64_t process = track_process(sequence, owner->pid, owner->process.text);
	uint64_t parent = track_child(sequence, process, owner->title.text, 0);

	track_write_value(sequence, track_counter(sequence, parent, field->name, field->unit),
			  ts_ns, value);
	owner->shown[position] = value;
}

static void add_value(struct processes *processes, struct owner *owner, size_t position,
		      const struct gpuring_sample *sample)
{
	const struct gpuring_field *field = processes->stream->fields[position];
	double value = sample->values[position];

	if (!descriptor_has_track(field) || (isnan(value) && isnan(owner->shown[position])))
		return;
	if (isnan(value))
		value = 0;
	/* Equal increases are all kept, so that they can be summed. */
	if (value == owner->shown[position] && !processes->repeat &&
	    (field->kind != GPURING_KIND_TOTAL || value == 0))
		return;
	write_value(processes, owner, position,
		    sample->ts_ns - (field->kind == GPURING_KIND_LEVEL ? 0 : sample->dur_ns),
		    value);
}

static void add_row(struct processes *processes, const struct gpuring_sample *sample)
{
	struct owner *owner = find_owner(processes, sample->owner);

	if (!owner) {
		processes->sequence->failed = true;
		return;
	}
	owner->process = label_from(sample->owner->name);
	owner->seen = true;
	owner->gone = sample->owner->gone;
	for (size_t i = 0; i < processes->stream->selected_count; i++)
		add_value(processes, owner, i, sample);
	if (processes->memory_position != SIZE_MAX &&
	    sample->values[processes->memory_position] >= 0) {
		double bytes = sample->values[processes->memory_position];

		owner->memory_changed = processes->repeat || bytes != owner->memory_bytes;
		owner->memory_bytes = bytes;
	}
}

/* The viewer has one memory track for a process, however many clients that has. */
static void write_process_memory(struct processes *processes, int32_t pid, uint64_t ts_ns)
{
	double bytes = 0;

	for (size_t i = 0; i < processes->owner_count; i++) {
		if (processes->owners[i]->pid == pid) {
			bytes += processes->owners[i]->memory_bytes;
			processes->owners[i]->memory_changed = false;
		}
	}
	track_write_memory(processes->sequence, processes->stream->gpu, pid, ts_ns, bytes);
}

/* A value holds until the next one, so a track that has nothing more to say needs a 0. */
static void end_tracks(struct processes *processes, struct owner *owner, uint64_t ts_ns,
		       bool levels_too)
{
	for (size_t i = 0; i < processes->stream->selected_count; i++)
		if (islessgreater(owner->shown[i], 0) &&
		    (levels_too || processes->stream->fields[i]->kind != GPURING_KIND_LEVEL))
			write_value(processes, owner, i, ts_ns, 0);
}

static void end_interval(struct processes *processes, const struct gpuring_sample *sample)
{
	size_t kept_count = 0;

	for (size_t i = 0; i < processes->owner_count; i++) {
		struct owner *owner = processes->owners[i];

		if (owner->seen && !owner->gone)
			continue;
		end_tracks(processes, owner, sample->ts_ns - (owner->seen ? 0 : sample->dur_ns),
			   true);
		owner->gone = true;
		owner->memory_changed |= owner->memory_bytes != 0;
		owner->memory_bytes = 0;
	}
	for (size_t i = 0; i < processes->owner_count; i++)
		if (processes->owners[i]->memory_changed && processes->owners[i]->pid > 0)
			write_process_memory(processes, processes->owners[i]->pid, sample->ts_ns);
	for (size_t i = 0; i < processes->owner_count; i++) {
		struct owner *owner = processes->owners[i];

		owner->seen = false;
		if (owner->gone)
			free(owner);
		else
			processes->owners[kept_count++] = owner;
	}
	processes->owner_count = kept_count;
	processes->repeat = false;
}

static void end_rates(struct processes *processes, uint64_t ts_ns)
{
	for (size_t i = 0; i < processes->owner_count; i++)
		end_tracks(processes, processes->owners[i], ts_ns, false);
}

void processes_add(struct processes *processes, const struct gpuring_sample *sample)
{
	if (sample->owner)
		add_row(processes, sample);
	else if (sample->type == GPURING_SAMPLE_GAP)
		end_rates(processes, sample->ts_ns - sample->dur_ns);
	else
		end_interval(processes, sample);
}

void processes_repeat(struct processes *processes)
{
	processes->repeat = true;
}

void processes_close(struct processes *processes, uint64_t end_ns)
{
	end_rates(processes, end_ns);
	for (size_t i = 0; i < processes->owner_count; i++)
		free(processes->owners[i]);
	free(processes->owners);
	free(processes);
}
