/* A GpuCounterDescriptor, encoded piece by piece: protobuf joins the pieces when it reads them. */
#pragma once

#include "exporter/perfetto/buffer.h"
#include "ring/gpuring.h"

/* A trace has one space of counter ids, so each GPU's start at its index times this. */
#define DESCRIPTOR_IDS_PER_GPU 100000

enum descriptor_style {
	DESCRIPTOR_BRIEF, /* raw counters go without a description */
	DESCRIPTOR_FULL,
	DESCRIPTOR_OFFERED, /* full, and marks the default selection */
};

static inline uint32_t descriptor_counter_id(const struct gpuring_gpu *gpu,
					     const struct gpuring_field *field)
{
	return gpu->index * DESCRIPTOR_IDS_PER_GPU + field->id;
}

static inline bool descriptor_has_track(const struct gpuring_field *field)
{
	return field->kind != GPURING_KIND_CONSTANT;
}

/* Adds nothing for a field without a track. */
void descriptor_add_counter(struct buffer *descriptor, const struct gpuring_gpu *gpu,
			    const struct gpuring_field *field, enum descriptor_style style);

/* Names the groups, which makes the viewer sort the counters into them. */
void descriptor_add_groups(struct buffer *descriptor);
