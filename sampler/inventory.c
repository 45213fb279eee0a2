#include "sampler/inventory.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* So that a flood of requests is not a flood of probes. */
#define PROBE_INTERVAL_NS (20 * NS_PER_MS)

static void close_gpu(struct inventory_feed feeds[GPURING_FEED_COUNT])
{
	for (size_t i = 0; i < GPURING_FEED_COUNT; i++) {
		struct pump *pump = feeds[i].pump;

		writer_close(&feeds[i].absent);
		if (!pump)
			continue;
		for (size_t other = i; other < GPURING_FEED_COUNT; other++)
			if (feeds[other].pump == pump)
				feeds[other].pump = nullptr;
		pump_close(pump);
		free(pump);
	}
}

static int open_absent(struct inventory_feed *slot, const struct gpu *gpu, enum gpuring_feed feed)
{
	char note[SOURCE_TEXT_BYTES];

	if (feed == GPURING_FEED_CORES && source_find(gpu, GPURING_FEED_COUNTERS))
		snprintf(note, sizeof(note), "this GPU's counters are not kept for each core");
	else
		snprintf(note, sizeof(note),
			 "gpuring reads hardware counters through the panfrost and msm drivers "
			 "only, and this GPU's is %s",
			 gpu->driver);
	return feed_open_absent(&slot->absent, feed, note);
}

static bool lacks_node(const struct inventory *inventory, const struct gpu *gpu)
{
	int fd = gpu->render_minor == GPU_NO_NODE ? -1 : inventory->host->open_node(gpu);
	bool lacks = gpu->render_minor != GPU_NO_NODE && fd < 0;

	file_close(&fd);
	return lacks;
}

/* Replaces the feed's pump, if it has one. */
static int open_feed(struct inventory *inventory, size_t index, enum gpuring_feed feed)
{
	struct gpu *gpu = &inventory->gpus[index];
	struct inventory_feed *feeds = inventory->feeds[index];
	const struct source_ops *ops = source_find(gpu, feed);

	if (!ops)
		return open_absent(&feeds[feed], gpu, feed);

	bool lacked_node = lacks_node(inventory, gpu);
	struct pump *pump = malloc(sizeof(*pump));
	int error =
		pump ? pump_open(pump, ops, inventory->host, gpu, inventory->history_ns) : -ENOMEM;
	if (error) {
		free(pump);
		return error;
	}
	if (feeds[feed].pump)
		pump_close(feeds[feed].pump);
	free(feeds[feed].pump);
	text_copy(gpu->model, sizeof(gpu->model), pump->gpu.model);
	for (size_t i = 0; i < GPURING_FEED_COUNT; i++)
		if (ops->feeds & 1U << i)
			feeds[i] =
				(struct inventory_feed){ .pump = pump, .lacked_node = lacked_node };
	return pump->history_feeds ? pump_start(pump) : 0;
}

static int add_gpu(struct inventory *inventory, const struct gpu *gpu)
{
	size_t index = inventory->count;
	int error = index < GPU_MAX ? 0 : -E2BIG;

	if (!error)
		inventory->gpus[index] = *gpu;
	for (enum gpuring_feed feed = 0; feed < GPURING_FEED_COUNT && !error; feed++)
		if (!inventory->feeds[index][feed].pump)
			error = open_feed(inventory, index, feed);
	if (!error)
		return (int)inventory->count++;
	log_error("%s: left out: %s", gpu->device, strerror(-error));
	if (index < GPU_MAX)
		close_gpu(inventory->feeds[index]);
	return error;
}

/* A source describes its feeds once, and without the node they lack most of their fields. */
static void open_again(struct inventory *inventory, size_t index)
{
	for (enum gpuring_feed feed = 0; feed < GPURING_FEED_COUNT; feed++) {
		const struct inventory_feed *slot = &inventory->feeds[index][feed];

		if (slot->lacked_node && demand_is_empty(&slot->pump->demand) &&
		    !lacks_node(inventory, &inventory->gpus[index]))
			open_feed(inventory, index, feed);
	}
}

int inventory_find(const struct inventory *inventory, const char *device)
{
	for (size_t i = 0; i < inventory->count; i++)
		if (strcmp(inventory->gpus[i].device, device) == 0)
			return (int)i;
	return -ENODEV;
}

void inventory_refresh(struct inventory *inventory)
{
	struct gpu found[GPU_MAX];
	uint64_t now_ns = boottime_ns();

	if (inventory->probed_ns && now_ns - inventory->probed_ns < PROBE_INTERVAL_NS)
		return;
	inventory->probed_ns = now_ns;

	size_t count = gpu_probe(inventory->host, inventory->gpus, inventory->count, found);
	memset(inventory->present, 0, sizeof(inventory->present));
	for (size_t i = 0; i < count; i++) {
		int index = inventory_find(inventory, found[i].device);

		if (index < 0)
			index = add_gpu(inventory, &found[i]);
		if (index < 0)
			continue;
		inventory->present[index] = true;
		inventory->gpus[index].render_minor = found[i].render_minor;
		inventory->gpus[index].card_minor = found[i].card_minor;
		open_again(inventory, (size_t)index);
	}
}

int inventory_get_ring_fd(const struct inventory *inventory, size_t gpu, enum gpuring_feed feed)
{
	const struct inventory_feed *slot = &inventory->feeds[gpu][feed];

	return slot->pump ? slot->pump->feeds.feeds[feed].live.fd : slot->absent.fd;
}

void inventory_close(struct inventory *inventory)
{
	while (inventory->count)
		close_gpu(inventory->feeds[--inventory->count]);
}
