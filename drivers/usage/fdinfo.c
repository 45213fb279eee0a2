#include "drivers/usage/fdinfo.h"

#include "base/array.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct parser {
	struct fdinfo *info;
	uint64_t old_resident_bytes; /* under the old key, which amdgpu prints beside the new one */
};

/* FDINFO_ABSENT unless this is a number that fits, with a known unit or none. */
static uint64_t parse_value(char *text)
{
	static const struct {
		const char *name;
		uint64_t scale;
	} units[] = {
		{ "", 1 },   { "ns", 1 },     { "KiB", 1 << 10 },   { "MiB", 1 << 20 },
		{ "Hz", 1 }, { "KHz", 1000 }, { "MHz", 1'000'000 }, { "GiB", 1 << 30 },
	};
	char *unit;

	text += strspn(text, " \t");
	if (!isdigit((unsigned char)*text))
		return FDINFO_ABSENT;

	uint64_t number = strtoull(text, &unit, 10);
	unit += strspn(unit, " \t");
	unit[strcspn(unit, " \t")] = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (strcmp(unit, units[i].name) == 0 && number <= INT64_MAX / units[i].scale)
			return number * units[i].scale;
	return FDINFO_ABSENT;
}

const struct fdinfo_engine *fdinfo_find_engine(const struct fdinfo *info, const char *name)
{
	for (uint32_t i = 0; i < info->engine_count; i++)
		if (strcmp(info->engines[i].name, name) == 0)
			return &info->engines[i];
	return nullptr;
}

/* The engine that `key` names after `prefix`, added if new. NULL for another key, or no room. */
static struct fdinfo_engine *engine_of(struct fdinfo *info, const char *key, const char *prefix)
{
	struct fdinfo_engine engine = { .capacity = 1,
					.busy_ns = FDINFO_ABSENT,
					.busy_cycles = FDINFO_ABSENT,
					.elapsed_cycles = FDINFO_ABSENT };

	if (!text_starts_with(key, prefix))
		return nullptr;

	const unsigned char *name = (const unsigned char *)key + strlen(prefix);
	for (size_t i = 0; name[i] && i < sizeof(engine.name) - 1; i++)
		engine.name[i] = (char)(isalnum(name[i]) ? tolower(name[i]) : '_');

	const struct fdinfo_engine *known = fdinfo_find_engine(info, engine.name);
	if (known)
		return &info->engines[known - info->engines];
	if (!engine.name[0] || info->engine_count == FDINFO_ENGINES_MAX)
		return nullptr;
	info->engines[info->engine_count] = engine;
	return &info->engines[info->engine_count++];
}

static void add_bytes(uint64_t *sum, uint64_t bytes)
{
	*sum = *sum == FDINFO_ABSENT ? bytes : MIN(*sum + bytes, INT64_MAX);
}

/* A key that begins like another comes first, and never falls through to it. */
static void take_value(struct parser *parser, const char *key, uint64_t value)
{
	struct fdinfo *info = parser->info;
	struct fdinfo_engine *engine;

	if (strcmp(key, "drm-client-id") == 0) {
		info->client_id = value;
	} else if (text_starts_with(key, "drm-engine-capacity-")) {
		engine = engine_of(info, key, "drm-engine-capacity-");
		if (engine && value && value <= UINT32_MAX)
			engine->capacity = (uint32_t)value;
	} else if (text_starts_with(key, "drm-total-cycles-")) {
		engine = engine_of(info, key, "drm-total-cycles-");
		if (engine)
			engine->elapsed_cycles = value;
	} else if ((engine = engine_of(info, key, "drm-engine-"))) {
		engine->busy_ns = value;
	} else if ((engine = engine_of(info, key, "drm-cycles-"))) {
		engine->busy_cycles = value;
	} else if (engine_of(info, key, "drm-maxfreq-")) {
		/* panfrost prints 0 when it has no devfreq. */
		info->top_clock_hz = value ? value : FDINFO_ABSENT;
	} else if (text_starts_with(key, "drm-total-")) {
		add_bytes(&info->total_bytes, value);
	} else if (text_starts_with(key, "drm-resident-")) {
		add_bytes(&info->resident_bytes, value);
	} else if (text_starts_with(key, "drm-memory-")) {
		add_bytes(&parser->old_resident_bytes, value);
	}
}

bool fdinfo_parse(char *text, struct fdinfo *info)
{
	struct parser parser = { .info = info, .old_resident_bytes = FDINFO_ABSENT };

	memset(info, 0, sizeof(*info));
	info->client_id = info->top_clock_hz = FDINFO_ABSENT;
	info->resident_bytes = info->total_bytes = FDINFO_ABSENT;
	for (char *line; (line = strsep(&text, "\n"));) {
		const char *key = strsep(&line, ":");
		uint64_t value = line ? parse_value(line) : FDINFO_ABSENT;

		if (value != FDINFO_ABSENT)
			take_value(&parser, key, value);
	}
	if (info->resident_bytes == FDINFO_ABSENT)
		info->resident_bytes = parser.old_resident_bytes;
	return info->client_id != FDINFO_ABSENT;
}

bool fdinfo_read(struct kept_file *file, const char *process, int fd, struct fdinfo *info)
{
	char text[FDINFO_TEXT_BYTES];

	if (kept_read(file, text, sizeof(text), "%s/fdinfo/%d", process, fd) == sizeof(text) - 1) {
		/* The last line was cut short, and half a number is a wrong one. */
		char *last_line = strrchr(text, '\n');

		*(last_line ? last_line : text) = '\0';
	}
	return fdinfo_parse(text, info);
}
