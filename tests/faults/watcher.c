#include "tests/faults/watcher.h"

struct watcher watcher_open(enum gpuring_feed feed, const char *field)
{
	struct watcher watcher = {};

	assert_int_equal(gpuring_list_open(world.socket, WATCHER_TIMEOUT_MS, &watcher.list), 1);
	assert_int_equal(
		gpuring_reader_open(gpuring_list_get_gpu(watcher.list, 0), feed, &watcher.reader),
		0);
	assert_int_equal(gpuring_reader_add(watcher.reader, field), 0);
	return watcher;
}

void watcher_start(struct watcher *watcher, uint64_t period_ns, uint64_t wake_ns)
{
	assert_int_equal(gpuring_reader_start(watcher->reader, period_ns, wake_ns), 0);
	assert_int_equal(gpuring_reader_wait(watcher->reader, WATCHER_TIMEOUT_MS), 0);
	watcher->start_ns = watcher->end_ns = gpuring_reader_get_position_ns(watcher->reader);
}

static void add_sample(struct watcher *watcher, const struct gpuring_sample *sample)
{
	if (sample->type == GPURING_SAMPLE_VALUES || sample->type == GPURING_SAMPLE_CLIENT)
		watcher->total += sample->values[0];
	if (sample->type == GPURING_SAMPLE_CGROUP)
		watcher->cgroups_total += sample->values[0];
	if (sample->owner) {
		watcher->gone_clients += sample->owner->gone && sample->owner->pid;
		return;
	}
	assert_int_equal(sample->ts_ns - sample->dur_ns, watcher->end_ns);
	watcher->end_ns = sample->ts_ns;
	watcher->unmeasured_ns += sample->unmeasured_ns;
	watcher->lost_records += sample->lost_records;
	watcher->intervals++;
}

void watcher_read(struct watcher *watcher)
{
	gpuring_reader_read(watcher->reader);
	for (const struct gpuring_sample *sample; (sample = gpuring_reader_next(watcher->reader));)
		add_sample(watcher, sample);
}

void watcher_finish(struct watcher *watcher)
{
	gpuring_reader_sync(watcher->reader);
	gpuring_reader_wait(watcher->reader, WATCHER_TIMEOUT_MS);
	watcher_read(watcher);
	gpuring_reader_close(watcher->reader);
	gpuring_list_close(watcher->list);
}
