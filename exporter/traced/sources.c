#include "exporter/traced/sources.h"

#include "base/array.h"
#include "exporter/perfetto/descriptor.h"
#include "exporter/perfetto/sequence.h"
#include "exporter/traced/ipc.pb.h"
#include "exporter/traced/tap.h"

#include <stdio.h>
#include <string.h>

#define MAX_DESCRIPTOR_BYTES (FRAME_MAX_BYTES - 2 * SOURCE_NAME_MAX_BYTES)

struct source_name {
	char text[SOURCE_NAME_MAX_BYTES];
};

static struct source_name name_for(const struct gpuring_gpu *gpu)
{
	struct source_name name;

	snprintf(name.text, sizeof(name.text), SOURCE_COUNTERS ".%s", gpu->driver);
	return name;
}

bool source_serves(const char *name, const struct gpuring_gpu *gpu)
{
	struct source_name own = name_for(gpu);

	return strcmp(name, SOURCE_COUNTERS) == 0 || strcmp(name, own.text) == 0;
}

static const struct gpuring_gpu *gpu_at(const struct gpus *gpus, size_t position)
{
	return gpus ? gpuring_list_get_gpu(gpus->list, position) : nullptr;
}

static const struct gpuring_gpu *first_served(const struct gpus *gpus, const char *name)
{
	const struct gpuring_gpu *gpu;

	for (size_t i = 0; (gpu = gpu_at(gpus, i)) && !source_serves(name, gpu); i++)
		continue;
	return gpu;
}

static void describe_gpu(struct buffer *descriptor, const struct gpuring_gpu *gpu, bool brief,
			 uint64_t *min_period_ns)
{
	/* Android requires every default to have values, which only the first feed can promise. */
	enum descriptor_style style = DESCRIPTOR_OFFERED;

	for (enum gpuring_feed feed = 0; feed < GPURING_FEED_COUNT; feed++) {
		const struct gpuring_feed_info *info = gpuring_gpu_get_feed(gpu, feed);

		if (!(SOURCE_OFFERED_FEEDS & 1U << feed) || !info->field_count)
			continue;
		for (size_t i = 0; i < info->field_count; i++) {
			const struct gpuring_field *field = gpuring_gpu_get_field(gpu, feed, i);

			descriptor_add_counter(descriptor, gpu, field,
					       brief && !field->by_default ? DESCRIPTOR_BRIEF
									   : style);
		}
		*min_period_ns = MIN(*min_period_ns, info->min_period_ns);
		style = DESCRIPTOR_FULL;
	}
}

static void describe_source(struct buffer *descriptor, const char *name, const struct gpus *gpus,
			    bool brief)
{
	const struct gpuring_gpu *gpu;
	GpuCounterDescriptor abilities = { .has_min_sampling_period_ns = true,
					   .min_sampling_period_ns = TAP_MAX_PERIOD_NS,
					   .has_max_sampling_period_ns = true,
					   .max_sampling_period_ns = TAP_MAX_PERIOD_NS,
					   .has_supports_counter_names = true,
					   .supports_counter_names = true,
					   .has_supports_counter_name_globs = true,
					   .supports_counter_name_globs = true };

	descriptor->bytes = 0;
	for (size_t i = 0; (gpu = gpu_at(gpus, i)); i++)
		if (source_serves(name, gpu))
			describe_gpu(descriptor, gpu, brief, &abilities.min_sampling_period_ns);
	descriptor_add_groups(descriptor);
	buffer_append_message(descriptor, GpuCounterDescriptor_fields, &abilities);
}

static void offer(struct port *port, enum method method, const char *name,
		  const struct buffer *descriptor)
{
	DataSourceDescriptor source = { .name = (char *)name,
					.will_notify_on_start = true,
					.will_notify_on_stop = true,
					.handles_incremental_state_clear = true,
					.id = key_with_text(0, name) };

	if (descriptor && descriptor->bytes <= MAX_DESCRIPTOR_BYTES)
		source.gpu_counter_descriptor = buffer_as_field(descriptor);
	port_call(port, method, RegisterDataSource_fields, &(RegisterDataSource){ source });
	/* What starts before the answer to this is a trace that was running already. */
	if (method == METHOD_REGISTER_SOURCE)
		port_call(port, METHOD_SYNC, nullptr, nullptr);
}

void sources_offer_events(struct port *port)
{
	offer(port, METHOD_REGISTER_SOURCE, SOURCE_EVENTS, nullptr);
}

static void change_source(struct port *port, const char *name, const struct gpus *before,
			  const struct gpus *now)
{
	bool offered = first_served(before, name);
	struct buffer descriptor = {};

	if (!first_served(now, name)) {
		if (offered)
			port_call(port, METHOD_UNREGISTER_SOURCE, UnregisterDataSource_fields,
				  &(UnregisterDataSource){ .name = (char *)name });
		return;
	}
	describe_source(&descriptor, name, now, false);
	if (descriptor.bytes > MAX_DESCRIPTOR_BYTES)
		describe_source(&descriptor, name, now, true);
	offer(port, offered ? METHOD_UPDATE_SOURCE : METHOD_REGISTER_SOURCE, name, &descriptor);
	buffer_free(&descriptor);
}

void sources_offer_counters(struct port *port, const struct gpus *before, const struct gpus *now)
{
	const struct gpuring_gpu *gpu;

	for (size_t i = 0; (gpu = gpu_at(before, i)); i++) {
		struct source_name name = name_for(gpu);

		if (gpu == first_served(before, name.text) && !first_served(now, name.text))
			change_source(port, name.text, before, now);
	}
	for (size_t i = 0; (gpu = gpu_at(now, i)); i++) {
		struct source_name name = name_for(gpu);

		if (gpu == first_served(now, name.text))
			change_source(port, name.text, before, now);
	}
	change_source(port, SOURCE_COUNTERS, before, now);
}
