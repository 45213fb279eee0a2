#include "ring/description.h"

#include "base/array.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Units, groups and per-core descriptions repeat, so remember where the recent texts went. */
#define REMEMBERED_TEXTS 256

struct builder {
	char *bytes; /* NULL while measuring */
	size_t used;
	struct {
		const char *text;
		uint32_t offset;
	} recent[REMEMBERED_TEXTS];
};

static uint32_t put_new_text(struct builder *builder, const char *text)
{
	size_t offset = builder->used;

	builder->used += strlen(text) + 1;
	if (builder->bytes)
		memcpy(builder->bytes + offset, text, builder->used - offset);
	return (uint32_t)offset;
}

static uint32_t put_text(struct builder *builder, const char *text)
{
	size_t bucket = (uintptr_t)text % (REMEMBERED_TEXTS - 5);

	if (builder->recent[bucket].text != text) {
		builder->recent[bucket].text = text;
		builder->recent[bucket].offset = put_new_text(builder, text);
	}
	return builder->recent[bucket].offset;
}

static size_t lay_out(struct feed_layout *layout, uint32_t word,
		      const struct gpuring_feed_info *info, const struct gpuring_field *fields)
{
	struct builder builder = {
		.bytes = (char *)layout,
		.used = sizeof(*layout) + info->field_count * sizeof(struct field_layout),
	};
	struct feed_layout head = {
		.min_period_ns = info->min_period_ns,
		.field_count = (uint32_t)info->field_count,
		.flags = (info->intrusive ? FEED_INTRUSIVE : 0) |
			 (info->extensible ? FEED_EXTENSIBLE : 0),
		.note = put_new_text(&builder, info->note),
	};

	if (layout)
		*layout = head;
	for (size_t i = 0; i < info->field_count; i++) {
		const struct gpuring_field *field = &fields[i];
		struct field_layout entry = {
			.id = field->id,
			.word = kind_has_column(field->kind) ? word++ : 0,
			.kind = field->kind,
			.flags = (field->by_default ? FIELD_BY_DEFAULT : 0) |
				 (field->unconfirmed ? FIELD_UNCONFIRMED : 0),
			.constant = field->constant,
		};

		entry.name = put_new_text(&builder, field->name);
		entry.unit = put_text(&builder, field->unit);
		entry.description = put_text(&builder, field->description);
		entry.group = put_text(&builder, field->group);
		entry.formula = put_text(&builder, field->formula);
		entry.states = put_text(&builder, field->states);
		if (layout)
			layout->fields[i] = entry;
	}
	return builder.used;
}

int description_build(enum gpuring_feed feed, const struct gpuring_feed_info *info,
		      const struct gpuring_field *fields, struct feed_layout **layout)
{
	*layout = malloc(lay_out(nullptr, first_column_word(feed), info, fields));
	if (!*layout)
		return -ENOMEM;
	return (int)lay_out(*layout, first_column_word(feed), info, fields);
}

static bool is_well_formed(const struct ring *ring, enum gpuring_feed feed)
{
	const struct feed_layout *layout = ring->description;
	uint32_t bytes = ring->description_bytes;

	if (bytes <= sizeof(*layout) || ((const char *)layout)[bytes - 1] ||
	    layout->field_count > (bytes - sizeof(*layout)) / sizeof(struct field_layout) ||
	    ring->slot_words < first_column_word(feed))
		return false;
	for (uint32_t i = 0; i < layout->field_count; i++)
		if (layout->fields[i].word >= ring->slot_words)
			return false;
	return true;
}

int description_map(struct ring *ring, enum gpuring_feed feed, int fd)
{
	int error = ring_map(ring, fd);

	if (error || is_well_formed(ring, feed))
		return error;
	ring_unmap(ring);
	return -EPROTO;
}

static const char *text_at(const struct ring *ring, uint32_t offset)
{
	return (const char *)ring->description + MIN(offset, ring->description_bytes - 1);
}

struct gpuring_feed_info description_get_info(const struct ring *ring)
{
	const struct feed_layout *layout = ring->description;

	return (struct gpuring_feed_info){
		.field_count = layout->field_count,
		.min_period_ns = layout->min_period_ns,
		.intrusive = layout->flags & FEED_INTRUSIVE,
		.extensible = layout->flags & FEED_EXTENSIBLE,
		.note = text_at(ring, layout->note),
	};
}

struct gpuring_field description_get_field(const struct ring *ring, size_t position)
{
	const struct feed_layout *layout = ring->description;
	const struct field_layout *entry = &layout->fields[position];

	return (struct gpuring_field){
		.name = text_at(ring, entry->name),
		.unit = text_at(ring, entry->unit),
		.description = text_at(ring, entry->description),
		.group = text_at(ring, entry->group),
		.formula = text_at(ring, entry->formula),
		.states = text_at(ring, entry->states),
		.constant = entry->constant,
		.id = entry->id,
		.kind = (enum gpuring_kind)entry->kind,
		.by_default = entry->flags & FIELD_BY_DEFAULT,
		.unconfirmed = entry->flags & FIELD_UNCONFIRMED,
	};
}

const struct field_layout *description_find(const struct ring *ring, const char *name)
{
	const struct feed_layout *layout = ring->description;

	for (uint32_t i = 0; i < layout->field_count; i++)
		if (strcmp(text_at(ring, layout->fields[i].name), name) == 0)
			return &layout->fields[i];
	return nullptr;
}
