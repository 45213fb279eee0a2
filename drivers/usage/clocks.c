#include "drivers/usage/clocks.h"

#include "base/clock.h"
#include "base/file.h"
#include "drivers/usage/fields.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define MS_PER_S 1000
#define GOVERNOR_BYTES 32

struct clock_files {
	const char *current, *min, *max, *top;
	double hz_per_unit;
};

static const struct clock_files devfreq = { "cur_freq", "min_freq", "max_freq", nullptr, 1 };
static const struct clock_files hwmon = { "freq1_input", nullptr, nullptr, nullptr, 1 };
static const struct clock_files i915 = {
	"gt_act_freq_mhz", "gt_min_freq_mhz", "gt_max_freq_mhz", "gt_RP0_freq_mhz", 1e6,
};
static const struct clock_files xe = { "act_freq", "min_freq", "max_freq", "rp0_freq", 1e6 };

static const struct clock_files *find_files(const struct gpu *gpu, char folder[SYSFS_PATH_BYTES])
{
	if (sysfs_find_child(gpu, "devfreq", folder))
		return &devfreq;
	if (sysfs_find_hwmon(gpu, folder) && !isnan(sysfs_number(folder, hwmon.current)))
		return &hwmon;
	snprintf(folder, SYSFS_PATH_BYTES, "%s/tile0/gt0/freq0", gpu->sysfs);
	if (!isnan(sysfs_number(folder, xe.top)))
		return &xe;
	snprintf(folder, SYSFS_PATH_BYTES, "%s/drm/card%d", gpu->sysfs, gpu->card_minor);
	return isnan(sysfs_number(folder, i915.top)) ? nullptr : &i915;
}

static double read_hz(const struct clocks *clocks, struct kept_file *file, const char *name)
{
	return sysfs_kept_number(file, clocks->folder, name) * clocks->files->hz_per_unit;
}

static double read_top_hz(const struct clocks *clocks)
{
	char text[SYSFS_PAGE_BYTES];
	double top_hz =
		sysfs_number(clocks->folder, clocks->files->top) * clocks->files->hz_per_unit;
	char *rest = text;

	file_read(text, sizeof(text), "%s/available_frequencies", clocks->folder);
	for (uint64_t hz; (hz = strtoull(rest, &rest, 10));)
		top_hz = sysfs_highest(top_hz, (double)hz);
	return top_hz;
}

static uint32_t add_level(struct source *source, const char *name, enum field_id id,
			  const char *description)
{
	return field_add(source, GPURING_FEED_DEVICE,
			 (struct gpuring_field){ .name = name,
						 .id = id,
						 .kind = GPURING_KIND_LEVEL,
						 .unit = "Hz",
						 .description = description });
}

static void add_mean(struct clocks *clocks, struct source *source)
{
	static const struct gpuring_field cycles = {
		.name = "DEVFREQ_CYCLES",
		.id = ID_DEVFREQ_CYCLES,
		.kind = GPURING_KIND_TOTAL,
		.unit = "cycles",
		.description = "The clock multiplied by the time spent at it, while awake",
	};
	static const struct gpuring_field running_ns = {
		.name = "DEVFREQ_NS",
		.id = ID_DEVFREQ_NS,
		.kind = GPURING_KIND_TOTAL,
		.unit = "ns",
		.description = "The time that DEVFREQ_CYCLES covers",
	};
	static const struct gpuring_field mean = {
		.name = "clock_mean",
		.id = ID_CLOCK_MEAN,
		.kind = GPURING_KIND_METRIC,
		.unit = "Hz",
		.formula = "DEVFREQ_CYCLES * 1000000000 / DEVFREQ_NS",
		.description = "The mean clock while the GPU was awake",
	};

	clocks->columns.cycles = field_add(source, GPURING_FEED_DEVICE, cycles);
	clocks->columns.running_ns = field_add(source, GPURING_FEED_DEVICE, running_ns);
	field_add(source, GPURING_FEED_DEVICE, mean);
}

/* The list leaves out a governor that the driver fixed, so the present one is added. */
static void add_governor(struct clocks *clocks, struct source *source)
{
	char *names = clocks->governors;
	char present[GOVERNOR_BYTES];

	if (file_read(present, sizeof(present), "%s/governor", clocks->folder) <= 0)
		return;
	file_read(names, sizeof(clocks->governors) - sizeof(present), "%s/available_governors",
		  clocks->folder);
	if (isnan(field_state(names, present)))
		snprintf(names + strlen(names), sizeof(present) + 1, "%s%s", names[0] ? " " : "",
			 present);
	clocks->columns.governor = field_add(
		source, GPURING_FEED_DEVICE,
		(struct gpuring_field){ .name = "governor",
					.id = ID_GOVERNOR,
					.kind = GPURING_KIND_STATE,
					.states = names,
					.description = "The policy that picks the clock" });
}

static void add_clock(struct clocks *clocks, struct source *source)
{
	clocks->columns.clock =
		add_level(source, "clock", ID_CLOCK, "The clock; unknown while the GPU sleeps");
	if (!isnan(read_hz(clocks, &clocks->kept.min, clocks->files->min)))
		clocks->columns.min = add_level(source, "clock_min", ID_CLOCK_MIN,
						"The lowest clock allowed at present");
	if (!isnan(read_hz(clocks, &clocks->kept.max, clocks->files->max)))
		clocks->columns.max = add_level(source, "clock_max", ID_CLOCK_MAX,
						"The highest clock allowed at present");
	residency_find(&clocks->residency, clocks->folder, "trans_stat");
	add_mean(clocks, source);
	add_governor(clocks, source);
}

void clocks_open(struct clocks *clocks, struct source *source, double top_hz)
{
	memset(&clocks->columns, 0xff, sizeof(clocks->columns)); /* NO_COLUMN */
	clocks->files = find_files(source->gpu, clocks->folder);
	clocks->top_hz = clocks->files ? sysfs_highest(read_top_hz(clocks), top_hz) : top_hz;
	if (clocks->files)
		add_clock(clocks, source);
	else
		feed_note(source, GPURING_FEED_DEVICE, "No clock: the GPU has no devfreq device.");
	if (!isnan(clocks->top_hz))
		clocks->columns.top = add_level(source, "clock_top", ID_CLOCK_TOP,
						"The highest clock that the hardware has");
	clocks_close_files(clocks);
}

/* devfreq's own table misses no change between our reads. Without it, the reading must do. */
static void add_cycles(struct clocks *clocks, double clock_hz, uint64_t interval_ns)
{
	struct residency gained;
	uint64_t before_ns = clocks->running_ns;

	residency_update(&clocks->residency, &gained);
	for (size_t i = 0; interval_ns && i < gained.row_count; i++) {
		clocks->cycles += gained.rows[i].state * gained.rows[i].ms / MS_PER_S;
		clocks->running_ns += gained.rows[i].ms * NS_PER_MS;
	}
	if (clocks->running_ns == before_ns && clock_hz > 0) {
		clocks->cycles += (uint64_t)(clock_hz * (double)interval_ns / NS_PER_S);
		clocks->running_ns += interval_ns;
	}
}

static double read_governor(struct clocks *clocks)
{
	char name[GOVERNOR_BYTES];

	if (clocks->columns.governor == NO_COLUMN)
		return NAN;
	kept_read(&clocks->kept.governor, name, sizeof(name), "%s/governor", clocks->folder);
	return field_state(clocks->governors, name);
}

void clocks_sample(struct clocks *clocks, struct source *source, enum clock_state state,
		   uint64_t interval_ns)
{
	const struct clock_files *files = clocks->files;
	double clock_hz = NAN;
	double min_hz = NAN;
	double max_hz = NAN;

	field_set_level(source, clocks->columns.top, clocks->top_hz);
	if (!files)
		return;
	if (state == CLOCK_RUNNING)
		clock_hz = read_hz(clocks, &clocks->kept.current, files->current);
	if (state != CLOCK_UNREADABLE) {
		min_hz = read_hz(clocks, &clocks->kept.min, files->min);
		max_hz = read_hz(clocks, &clocks->kept.max, files->max);
	}
	add_cycles(clocks, clock_hz, interval_ns);

	/* An Intel GPU reports 0 while it rests between jobs. */
	field_set_level(source, clocks->columns.clock, clock_hz > 0 ? clock_hz : NAN);
	field_set_level(source, clocks->columns.min, min_hz);
	field_set_level(source, clocks->columns.max, max_hz);
	field_set_level(source, clocks->columns.governor, read_governor(clocks));
	field_set(source, GPURING_FEED_DEVICE, clocks->columns.cycles, clocks->cycles);
	field_set(source, GPURING_FEED_DEVICE, clocks->columns.running_ns, clocks->running_ns);
}

void clocks_close_files(struct clocks *clocks)
{
	kept_close(&clocks->residency.kept);
	kept_close(&clocks->kept.current);
	kept_close(&clocks->kept.min);
	kept_close(&clocks->kept.max);
	kept_close(&clocks->kept.governor);
}
