/* Each input is a series of readings of one client, which a NUL separates. */
#include "drivers/usage/ledger.h"

#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Engine names become field names and go into formulas. */
static void check_engines(const struct fdinfo *info)
{
	if (info->engine_count > FDINFO_ENGINES_MAX)
		abort();
	for (uint32_t i = 0; i < info->engine_count; i++) {
		const struct fdinfo_engine *engine = &info->engines[i];
		size_t length = strspn(engine->name, "abcdefghijklmnopqrstuvwxyz0123456789_");

		if (!length || engine->name[length] || !engine->capacity)
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct drm_client client = { .pid = 1, .cgroup = "/" };
	struct look look = { .clients = &client, .complete = true };
	struct fdinfo layout = {};
	struct ledger ledger = { .layout = &layout };
	char *text = calloc(1, size + 1);

	if (!text)
		return 0;
	memcpy(text, data, size);
	for (size_t start = 0, length; start <= size; start += length + 1) {
		length = strlen(text + start);
		look.client_count = fdinfo_parse(text + start, &client.info);
		check_engines(&client.info);
		if (!start)
			layout = client.info;
		look.end_ns += NS_PER_S;
		ledger_update(&ledger, &look);
		ledger_drop_gone(&ledger);
	}
	ledger_free(&ledger);
	free(text);
	return 0;
}
