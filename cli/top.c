#include "base/array.h"
#include "base/clock.h"
#include "base/duration.h"
#include "base/log.h"
#include "base/usage.h"
#include "cli/commands.h"
#include "cli/connection.h"
#include "cli/signals.h"
#include "cli/style.h"
#include "cli/top/view.h"

#include <curses.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#define SHORTEST_PERIOD_NS (100 * NS_PER_MS)
#define LONGEST_PERIOD_NS (3600 * NS_PER_S)
#define GATHER_MS 5 /* for the other feeds of the same tick, to draw them together */
#define CONTROL(letter) ((letter) & 0x1f)

static const char help[] =
	"Usage: gpuring top [OPTION...]\n"
	"Shows a GPU's load, clock, temperature, memory and processes as they change.\n"
	"Keys: q quit, h hardware metrics, s sort by the next column, r reverse,\n"
	"g next GPU, j and k or the arrows scroll, Ctrl-L redraw. Honours NO_COLOR.\n\n"
	"  -p, --period TIME     time between updates, from 100ms to 1h (default: 1s)\n"
	"  -m, --metrics         start with the hardware metrics on\n";

enum {
	WATCH_KEYBOARD = GPURING_FEED_COUNT,
	WATCH_SIGNALS,
	WATCH_COUNT,
};

struct top {
	struct connection connection;
	struct view view;
	size_t gpu_position;
	uint64_t period_ns;
	bool metrics;
};

static void watch_gpu(struct top *top, size_t position)
{
	top->gpu_position = position % top->view.gpu_count;
	monitor_close(&top->view.monitor);
	monitor_open(&top->view.monitor,
		     gpuring_list_get_gpu(top->connection.list, top->gpu_position), top->period_ns);
	monitor_want_metrics(&top->view.monitor, top->metrics);
}

/* Returns false to quit. */
static bool take_keys(struct top *top)
{
	struct view *view = &top->view;

	for (int key; (key = getch()) != ERR;) {
		if (key == 'q' || key == 'Q')
			return false;
		if (key == 'h' || key == 'm')
			monitor_want_metrics(&view->monitor, top->metrics = !top->metrics);
		else if (key == 's')
			view->order = (view->order + 1) % SORT_COUNT;
		else if (key == 'r')
			view->reversed = !view->reversed;
		else if ((key == 'g' || key == '\t') && view->gpu_count > 1)
			watch_gpu(top, top->gpu_position + 1);
		else if (key == 'j' || key == KEY_DOWN)
			view->scroll++;
		else if ((key == 'k' || key == KEY_UP) && view->scroll)
			view->scroll--;
		else if (key == CONTROL('l'))
			clearok(curscr, TRUE);
	}
	return true;
}

/* Returns false to quit. A resize interrupts the wait. */
static bool await_change(const struct top *top)
{
	struct pollfd watched[WATCH_COUNT] = {
		[WATCH_KEYBOARD] = { .fd = STDIN_FILENO, .events = POLLIN },
		[WATCH_SIGNALS] = { .fd = top->connection.signal_fd, .events = POLLIN },
	};

	for (size_t feed = 0; feed < GPURING_FEED_COUNT; feed++) {
		const struct gpuring_reader *reader = top->view.monitor.gauges[feed].stream.reader;

		watched[feed] = (struct pollfd){ .fd = reader ? gpuring_reader_get_fd(reader) : -1,
						 .events = POLLIN };
	}
	if (poll(watched, WATCH_COUNT, ms_until(monitor_get_due_ns(&top->view.monitor))) == 1 &&
	    !watched[WATCH_KEYBOARD].revents)
		poll(nullptr, 0, GATHER_MS);
	if (watched[WATCH_SIGNALS].revents && signals_read(top->connection.signal_fd).signal)
		return false;
	return !(watched[WATCH_KEYBOARD].revents & (POLLHUP | POLLERR | POLLNVAL));
}

static int show(struct top *top)
{
	if (!screen_open())
		return EXIT_FAILURE;
	while (gpuring_list_get_gpu(top->connection.list, top->view.gpu_count))
		top->view.gpu_count++;
	watch_gpu(top, 0);
	do {
		monitor_update(&top->view.monitor);
		view_draw(&top->view);
	} while (await_change(top) && take_keys(top));
	screen_close();
	monitor_close(&top->view.monitor);
	return EXIT_SUCCESS;
}

static bool parse_period(uint64_t *period_ns)
{
	if (duration_parse("--period", optarg, period_ns))
		return false;
	if (*period_ns >= SHORTEST_PERIOD_NS && *period_ns <= LONGEST_PERIOD_NS)
		return true;
	log_error("--period: give from 100ms to 1h; 'gpuring record' samples faster");
	return false;
}

int top_main(int argc, char **argv)
{
	static const struct option flags[] = { { "period", required_argument, nullptr, 'p' },
					       { "metrics", no_argument, nullptr, 'm' },
					       CONNECTION_FLAGS,
					       {} };
	struct connection_options options = { .reads_signals = true };
	struct top top = { .period_ns = NS_PER_S };
	int flag;

	while ((flag = usage_next_flag(argc, argv, "p:mh", flags, "gpuring top")) >= 0) {
		if (flag == 'h')
			return connection_print_help(help, "");
		if (flag == 'm')
			top.metrics = true;
		else if (flag == 'p' ? !parse_period(&top.period_ns)
				     : !connection_take_flag(&options, flag))
			return EXIT_USAGE;
	}
	if (!usage_has_no_operand(argv, "gpuring top"))
		return EXIT_USAGE;
	if (!isatty(STDIN_FILENO) || !style_is_terminal(stdout)) {
		log_error("top needs a terminal, with TERM set; in a script, use 'gpuring stat "
			  "--duration 1s' or 'gpuring record -o -'");
		return EXIT_FAILURE;
	}

	int status = connection_open(&top.connection, &options);
	if (!status)
		status = show(&top);
	connection_close(&top.connection);
	return status;
}
