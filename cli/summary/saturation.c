#include "cli/summary/saturation.h"

#include "base/clock.h"

#include <math.h>

/* Many frames long, since any GPU is saturated for part of each. */
#define WINDOW_NS (500 * NS_PER_MS)

void saturation_watch(struct saturation *saturation, const struct series *series, const char *load)
{
	const struct series_field *field = series_find(series, load);

	saturation->has_load = field;
	if (field)
		saturation->load_position = (size_t)(field - series->fields);
}

static void judge(struct saturation *saturation, struct load_window window)
{
	saturation->judged_ns += window.length_ns;
	if (window.load >= SATURATED_PERCENT * window.length_ns)
		saturation->saturated_ns += window.length_ns;
}

void saturation_add(struct saturation *saturation, const struct gpuring_sample *sample)
{
	double measured_ns = (double)(sample->dur_ns - sample->unmeasured_ns);

	if (!saturation->has_load || sample->type != GPURING_SAMPLE_VALUES ||
	    isnan(sample->values[saturation->load_position]))
		return;
	saturation->open.length_ns += measured_ns;
	saturation->open.load += measured_ns * sample->values[saturation->load_position];
	if (saturation->open.length_ns < (double)WINDOW_NS)
		return;
	judge(saturation, saturation->whole);
	saturation->whole = saturation->open;
	saturation->open = (struct load_window){};
}

double saturation_settle(struct saturation *saturation, double run_ns)
{
	/* A short rest may be a part of one frame, so it joins the window before it. */
	if (saturation->open.length_ns < (double)WINDOW_NS / 2) {
		saturation->whole.length_ns += saturation->open.length_ns;
		saturation->whole.load += saturation->open.load;
	} else {
		judge(saturation, saturation->open);
	}
	judge(saturation, saturation->whole);
	if (saturation->judged_ns == 0 || saturation->judged_ns * 2 < run_ns)
		return NAN;
	return 100 * saturation->saturated_ns / saturation->judged_ns;
}
