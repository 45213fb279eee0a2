/*
 * Random faults and clients in simulated time. Every interval is held against the model, and every
 * output against the intervals. `seeded_test SEED [BOARD]` repeats one seed, with its story.
 */
#include "tests/faults/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define QUICK_SEEDS 6
#define LONG_SEEDS 200
/* Rebinds an Adreno between two fetches, and then runs a short burst. */
#define DEAD_STREAM_SEED 148
#define STORMS 3
#define EVENTS_PER_STORM 30
#define CLIENT_COUNT 8
#define TIMEOUT_MS 5000
#define MORE_THAN_A_RING 1500
#define LONGEST_LAP_NS (20 * NS_PER_S)
#define WAKE_ROUNDS 200
#define FETCH_NS (20 * NS_PER_MS)
#define UNTIL_ASLEEP_NS (200 * NS_PER_MS)
/* No divisor of a fetch, so that one can fall between a reset and the next record. */
#define OFFBEAT_PERIOD_NS (7 * NS_PER_MS)
#define PROBE_CACHE_NS (21 * NS_PER_MS)
/* A timeout, the longest back-off, a slow client's period, and the same again for its wake-up. */
#define RECOVERY_NS (5 * NS_PER_S)
/* A reader may trail by a period of the source, by a fetch of the stream or by a job. */
#define LAG_SLACK_NS (160 * NS_PER_MS)
/* A stream has no sample on demand, and its silence takes a second to judge. */
#define STREAM_SILENCE_NS (1050 * NS_PER_MS)

#define PICK(array) ((array)[world_random(ARRAY_SIZE(array))])

enum style {
	STYLE_BATCHES,
	STYLE_LATEST,
	STYLE_RECORDING,
	STYLE_COUNT
};

static struct client {
	bool present;
	bool stopped; /* so that it gets lapped */
	enum style style;
	uint64_t period_ns;
	uint64_t wake_ns;
	struct audit audit;
	struct gpuring_list *list;
	struct gpuring_reader *reader;
	struct recording *recording;
} clients[CLIENT_COUNT];

static bool sampler_runs;
static bool bound;
static uint64_t bound_ns;
static long only_seed = -1;

[[gnu::format(printf, 1, 2)]]
static void tell(const char *format, ...)
{
	va_list arguments;

	if (only_seed < 0)
		return;
	fprintf(stderr, "%" PRIu64 ": ", boottime_ns());
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
}

static void read_client(struct client *client)
{
	const struct gpuring_sample *sample;

	if (client->style == STYLE_RECORDING) {
		recording_pump(client->recording);
		return;
	}
	gpuring_reader_read(client->reader);
	if (client->style == STYLE_BATCHES)
		while ((sample = gpuring_reader_next(client->reader)))
			audit_sample(&client->audit, sample, sample->values[0]);
	else
		while ((sample = gpuring_reader_latest(client->reader)) &&
		       sample->ts_ns != client->audit.sums.end_ns)
			audit_sample(&client->audit, sample, sample->values[0]);
}

/* Only those that are woken read, so that a missed wake-up shows. */
static void take_turns(void)
{
	struct pollfd inputs[CLIENT_COUNT];

	for (size_t i = 0; i < CLIENT_COUNT; i++) {
		const struct client *client = &clients[i];

		inputs[i] = (struct pollfd){ .fd = -1, .events = POLLIN };
		if (client->present && !client->stopped)
			inputs[i].fd = client->recording ? recording_get_fd(client->recording)
							 : gpuring_reader_get_fd(client->reader);
	}
	poll(inputs, CLIENT_COUNT, 0);
	for (size_t i = 0; i < CLIENT_COUNT; i++)
		if (inputs[i].revents)
			read_client(&clients[i]);
}

static bool open_reader(struct client *client)
{
	struct audit *audit = &client->audit;

	if (gpuring_list_open(world.socket, TIMEOUT_MS, &client->list) <= 0) {
		gpuring_list_close(client->list);
		return false;
	}
	assert_int_equal(gpuring_reader_open(gpuring_list_get_gpu(client->list, 0), audit->feed,
					     &client->reader),
			 0);
	assert_int_equal(gpuring_reader_add(client->reader, audit_field(audit->feed)), 0);
	assert_int_equal(gpuring_reader_start(client->reader, client->period_ns, client->wake_ns),
			 0);
	assert_int_equal(gpuring_reader_wait(client->reader, TIMEOUT_MS), 0);
	audit->sums.start_ns = audit->sums.end_ns = gpuring_reader_get_position_ns(client->reader);
	return true;
}

static void join(struct client *client)
{
	static const uint64_t periods_us[] = { 100,   1000,   1000,   7000,
					       16667, 100000, 330000, 1'000'000 };
	static const uint64_t wakes_ns[] = { 1, GPURING_WAKE_DEFAULT, NS_PER_S / 2 };
	static const enum gpuring_feed feeds[] = { GPURING_FEED_COUNTERS, GPURING_FEED_COUNTERS,
						   GPURING_FEED_DEVICE, GPURING_FEED_PROCESSES };

	*client = (struct client){ .style = (enum style)world_random(STYLE_COUNT) };
	client->period_ns = PICK(periods_us) * NS_PER_US;
	client->wake_ns = PICK(wakes_ns);
	client->audit.feed = PICK(feeds);
	if (client->style == STYLE_LATEST && client->audit.feed == GPURING_FEED_PROCESSES)
		client->style = STYLE_BATCHES;
	tell("client %td joins: feed %d, style %d, period %" PRIu64 ", wake %" PRIu64,
	     client - clients, client->audit.feed, client->style, client->period_ns,
	     client->wake_ns);
	if (client->style == STYLE_RECORDING)
		client->recording =
			recording_open(&client->audit, client->period_ns, client->wake_ns);
	client->present =
		client->style == STYLE_RECORDING ? !!client->recording : open_reader(client);
	assert_true(client->present || !sampler_runs || !bound ||
		    boottime_ns() < bound_ns + PROBE_CACHE_NS);
}

static void leave(struct client *client)
{
	uint64_t asked_ns = boottime_ns();
	bool streams = client->audit.feed == GPURING_FEED_COUNTERS &&
		       world.gpu->hardware.driver == SIM_MSM && world.gpu->adreno.streams;

	tell("client %td leaves", client - clients);
	if (client->recording) {
		recording_close(client->recording);
	} else {
		gpuring_reader_sync(client->reader);
		assert_int_not_equal(gpuring_reader_wait(client->reader, TIMEOUT_MS), -ETIMEDOUT);
		read_client(client);
		gpuring_reader_close(client->reader);
		gpuring_list_close(client->list);
	}
	assert_true(client->audit.sums.end_ns + (streams ? STREAM_SILENCE_NS : 0) >= asked_ns);
	client->present = false;
}

static void set(const char *settings)
{
	tell("%s", settings);
	world_set("%s", settings);
}

static void come_or_go(void)
{
	struct client *client = &PICK(clients);

	(client->present ? leave : join)(client);
}

static void stop_or_continue(void)
{
	struct client *client = &PICK(clients);

	client->stopped = !client->stopped;
	tell("client %td stopped: %d", client - clients, client->stopped);
}

static void inject_fault(void)
{
	static const char *const common[] = {
		"reset=on",   "suspend=20ms", "suspend=3600s",	  "taken=on",	    "taken=off",
		"fail=EINTR", "fail=EIO",     "fail_start=EBUSY", "fail=ETIMEDOUT",
	};
	static const char *const mali[] = {
		"after_reset=zero", "after_reset=timeout", "saturate=on",
		"profiling=0",	    "fault_interrupt=on",  "unstable_ioctls=off",
	};
	static const char *const adreno[] = { "lose_job=on", "reset=on" };

	if (world_random(3))
		set(PICK(common));
	else
		set(world.gpu->hardware.driver == SIM_MSM ? PICK(adreno) : PICK(mali));
}

static void change_load(void)
{
	static const char *const changes[] = { "run=on",	  "run=on",
					       "frames=3",	  "clock=200000000",
					       "clock=400000000", "clock=700000000",
					       "throttle=2",	  "throttle=0" };

	set(PICK(changes));
}

static void bind_or_unbind(void)
{
	bound = !bound;
	bound_ns = boottime_ns();
	set(bound ? "bound=on" : "bound=off");
}

static void start_or_stop_sampler(void)
{
	sampler_runs = !sampler_runs;
	world.history_ns = world_random(2) * 10 * NS_PER_S;
	tell("sampler runs: %d, history %" PRIu64, sampler_runs, world.history_ns);
	(sampler_runs ? world_start_sampler : world_stop_sampler)();
}

static void stall(void)
{
	uint64_t ns = world_random(NS_PER_S);

	tell("stall for %" PRIu64, ns);
	world_stall(ns);
}

static void mend(void)
{
	if (!bound)
		bind_or_unbind();
	if (!sampler_runs)
		start_or_stop_sampler();
	set("taken=off");
}

static void storm(void)
{
	static void (*const events[])(void) = {
		come_or_go,
		come_or_go,
		come_or_go,
		come_or_go,
		change_load,
		inject_fault,
		inject_fault,
		inject_fault,
		start_or_stop_sampler,
		stall,
		mend,
		mend,
		stop_or_continue,
		bind_or_unbind,
		change_load,
	};
	static const uint64_t pauses_ms[] = { 1, 30, 200, 700 };

	for (int i = 0; i < EVENTS_PER_STORM; i++) {
		PICK(events)();
		world_run(WORLD_STEP_NS + world_random(PICK(pauses_ms) * NS_PER_MS));
	}
}

/* Nobody reads until a fault, and a ringful of records after it, have gone by. */
static void lap_all(void)
{
	uint64_t samples = world.gpu->samples + MORE_THAN_A_RING;
	uint64_t end_ns = boottime_ns() + LONGEST_LAP_NS;

	world.on_turn = nullptr;
	inject_fault();
	while (world.gpu->samples < samples && boottime_ns() < end_ns)
		world_run(100 * NS_PER_MS);
	world.on_turn = take_turns;
}

/* Once the trouble is over, every client gets measurements again, on time. */
static void calm(void)
{
	mend();
	set("fail=none,fail_start=none,reset=on,run=on");
	world_run(RECOVERY_NS);
	for (const struct client *client = clients; client < clients + CLIENT_COUNT; client++) {
		uint64_t lag_ns = boottime_ns() - client->audit.sums.end_ns;

		if (client->present && !client->stopped &&
		    (!client->audit.last_was_measured ||
		     lag_ns > client->period_ns + client->wake_ns + LAG_SLACK_NS))
			fail_msg("client %td has not recovered; it trails by %" PRIu64 " ns",
				 client - clients, lag_ns);
	}
}

static void run_seed(const char *board, uint32_t seed)
{
	world_create(board, seed);
	audit_watch_model();
	memset(clients, 0, sizeof(clients));
	world.on_turn = take_turns;
	sampler_runs = false;
	bound = true;
	mend();
	for (int i = 0; i < STORMS; i++) {
		storm();
		calm();
		lap_all();
	}
	for (size_t i = 0; i < CLIENT_COUNT; i++)
		if (clients[i].present)
			leave(&clients[i]);
	assert_int_equal(world_remove(nullptr), 0);
}

static void nothing_is_lost_or_invented(void **state)
{
	const char *board = *state;
	uint32_t seeds = is_long_run() ? LONG_SEEDS : QUICK_SEEDS;

	audit_coverage = (struct audit_coverage){};
	if (only_seed >= 0) {
		run_seed(board, (uint32_t)only_seed);
		return;
	}
	for (uint32_t seed = 0; seed < seeds; seed++) {
		print_message("%s, seed %" PRIu32 "\n", board, seed);
		run_seed(board, seed);
	}
	run_seed(board, DEAD_STREAM_SEED);
	print_message("%" PRIu64 " exact intervals, %" PRIu64 " lapped, causes %#" PRIx32 "\n",
		      audit_coverage.exact_intervals, audit_coverage.lapped_intervals,
		      audit_coverage.causes);
	assert_true(audit_coverage.exact_intervals > 0 && audit_coverage.lapped_intervals > 0);
	assert_true(__builtin_popcount(audit_coverage.causes) >= 6);
}

/* The GPU's clock starts twice, at every spacing, before the stream is next fetched. */
static void a_reset_just_after_a_wake_misplaces_nothing(void **)
{
	struct client *client = clients;

	world_create("sm8550", 0);
	audit_watch_model();
	memset(clients, 0, sizeof(clients));
	world.on_turn = take_turns;
	world_start_sampler();
	*client = (struct client){ .period_ns = OFFBEAT_PERIOD_NS,
				   .wake_ns = GPURING_WAKE_DEFAULT,
				   .audit.feed = GPURING_FEED_COUNTERS };
	client->present = open_reader(client);
	assert_true(client->present);
	for (int round = 0; round < WAKE_ROUNDS; round++) {
		set("frames=3");
		world_run(WORLD_STEP_NS + world_random(FETCH_NS));
		set("reset=on");
		world_run(UNTIL_ASLEEP_NS + world_random(FETCH_NS));
	}
	leave(client);
	assert_true(client->audit.sums.total > 0);
}

#define ON_BOARD(spec) { spec, nothing_is_lost_or_invented, nullptr, world_remove, spec }

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		ON_BOARD("rk3568"),
		ON_BOARD("h6"),
		ON_BOARD("sdm845"),
		ON_BOARD("sm8350"),
		ON_BOARD("sm8550"),
		cmocka_unit_test_teardown(a_reset_just_after_a_wake_misplaces_nothing,
					  world_remove),
	};

	if (argc > 1)
		only_seed = strtol(argv[1], nullptr, 10);
	if (argc > 2)
		cmocka_set_test_filter(argv[2]);
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
