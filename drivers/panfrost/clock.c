#include "drivers/panfrost/clock.h"

#include "base/array.h"
#include "base/file.h"

bool mali_clock_open(struct mali_clock *clock, const struct gpu *gpu)
{
	file_close(&clock->fd);
	clock->fd = file_open("%s/devfreq/%s/cur_freq", gpu->sysfs, gpu->device);
	mali_clock_has_changed(clock);
	clock->per_ns = clock->now_per_ns;
	return clock->per_ns > 0;
}

bool mali_clock_has_changed(struct mali_clock *clock)
{
	int64_t hz;

	if (clock->fd >= 0 && file_reread_number(clock->fd, &hz) == 0 && hz > 0)
		clock->now_per_ns = (double)hz * 1e-9;
	return clock->now_per_ns != clock->per_ns;
}

static void add_carrying(uint64_t *total, double *fraction, double amount)
{
	int64_t whole = (int64_t)(*fraction + amount);

	*fraction += amount - (double)whole;
	*total += (uint64_t)whole;
}

void mali_clock_account(struct mali_clock *clock, uint64_t elapsed_ns, uint64_t longest_ns,
			uint32_t active_cycles, uint64_t *clock_cycles, uint64_t *busy_ns)
{
	/* More cycles than fit mean that the clock rose since it was last read. */
	double busy = MIN(active_cycles / clock->per_ns, (double)(int64_t)longest_ns);

	add_carrying(clock_cycles, &clock->cycles_fraction,
		     (double)(int64_t)elapsed_ns * clock->per_ns);
	add_carrying(busy_ns, &clock->busy_fraction, busy);
	clock->per_ns = clock->now_per_ns;
}
