#include "drivers/usage/fields.h"

#include <math.h>
#include <stdio.h>

uint32_t field_add(struct source *source, enum gpuring_feed feed, struct gpuring_field field)
{
	field.id += feed == GPURING_FEED_DEVICE ? FIRST_DEVICE_ID : FIRST_PROCESSES_ID;
	field.by_default = field.kind != GPURING_KIND_TOTAL;
	return source_add_field(source, feed, &field);
}

void field_set(struct source *source, enum gpuring_feed feed, uint32_t column, uint64_t word)
{
	if (column != NO_COLUMN)
		source->feeds[feed].values[column] = word;
}

void field_set_level(struct source *source, uint32_t column, double value)
{
	field_set(source, GPURING_FEED_DEVICE, column, source_level(value));
}

double field_state(const char *states, const char *name)
{
	for (unsigned position = 0; *states; position++) {
		size_t length = strcspn(states, " ");

		if (length == strlen(name) && strncmp(states, name, length) == 0)
			return position;
		states += length + strspn(states + length, " ");
	}
	return NAN;
}

void feed_note(struct source *source, enum gpuring_feed feed, const char *sentence)
{
	char *note = source->feeds[feed].note;
	size_t length = strlen(note);

	/* Half a remedy is worse than none, and the gravest sentences come first. */
	if (!strstr(note, sentence) && length + strlen(sentence) + 1 < SOURCE_TEXT_BYTES)
		snprintf(note + length, SOURCE_TEXT_BYTES - length, "%s%s", length ? " " : "",
			 sentence);
}
