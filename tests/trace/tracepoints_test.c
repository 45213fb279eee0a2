/* From a declaration, through a fake GPU and a ring, to the collector's events. */
#include "base/clock.h"
#include "exporter/collector/collector.h"
#include "tests/trace/capture.h"
#include "tests/trace/fake_gpu.h"
#include "tests/unit.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define GPURING_TRACE_VARIABLE "TEST_TRACEPOINTS"
GPURING_TRACEPOINT(blit, 0, nullptr, (INT, x), (UINT, width), (DOUBLE, scale), (STRING, label));
GPURING_TRACEPOINT(mark, GPURING_TRACE_END_OF_PIPE, nullptr, (UINT, n));
GPURING_TRACEPOINT(rare, GPURING_TRACE_OFF_BY_DEFAULT, nullptr);
GPURING_TRACEPOINT(texts, 0, nullptr, (STRING, a), (STRING, b), (STRING, c), (STRING, d));
GPURING_TRACE_BEGIN(pass, GPURING_TRACE_TOP_OF_PIPE, nullptr, (STRING, label));
GPURING_TRACE_END(pass, GPURING_TRACE_END_OF_PIPE, nullptr, (UINT, draws));

static struct gpuring_trace_queue_options options;
static struct gpuring_trace_queue *queue;
static struct gpuring_trace_batch *batch;
static struct fake_commands commands;
static uint64_t start_ns;

static void close_queue(void)
{
	gpuring_trace_batch_close(batch);
	gpuring_trace_queue_close(queue);
	batch = nullptr;
	queue = nullptr;
}

static void reopen_queue(void)
{
	close_queue();
	assert_int_equal(gpuring_trace_queue_open(&options, &queue), 0);
	assert_int_equal(gpuring_trace_batch_open(queue, &batch), 0);
}

static void wait_for_tracing(bool tracing)
{
	while (trace_mark_enabled() != tracing) {
		capture_step();
		gpuring_trace_queue_process(queue);
	}
}

static int set_up(void **)
{
	if (!capture.source)
		capture_open_collector();
	unsetenv(GPURING_TRACE_VARIABLE);
	capture_reset();
	options = fake_gpu_describe();
	reopen_queue();
	wait_for_tracing(true);
	commands.count = 0;
	start_ns = boottime_ns();
	return 0;
}

static int tear_down(void **)
{
	close_queue();
	capture_drain(true);
	return fake_gpu_live_storages;
}

static void collect(void)
{
	gpuring_trace_queue_process(queue);
	capture_drain(true);
}

static void submit(uint32_t id, uint64_t ticks)
{
	assert_int_equal(gpuring_trace_queue_submit(queue, batch, id, nullptr), 0);
	fake_gpu_run(&commands, ticks);
	commands.count = 0;
	collect();
}

static void expect(size_t position, const char *name, uint64_t begin_ns, uint64_t dur_ns,
		   const char *arguments)
{
	const struct captured *captured = &capture.events[position];

	assert_true(position < capture.count);
	assert_string_equal(captured->name, name);
	assert_string_equal(captured->arguments, arguments);
	assert_int_equal(captured->event.ts_ns - captured->event.dur_ns - start_ns, begin_ns);
	assert_int_equal(captured->event.dur_ns, dur_ns);
}

static void typed_arguments_and_nested_slices_arrive(void **)
{
	trace_begin_pass(batch, &commands, "outer");
	trace_begin_pass(batch, &commands, nullptr);
	trace_blit(batch, &commands, -3, UINT64_MAX, 0.5, "sky");
	trace_end_pass(batch, &commands, 1);
	trace_end_pass(batch, &commands, 2);
	submit(77, start_ns);

	assert_int_equal(capture.count, 3);
	expect(0, "blit", 2000, 0, "x=-3 width=18446744073709551615 scale=0.5 label=sky");
	expect(1, "pass", 1000, 2300, "label= draws=1");
	expect(2, "pass", 0, 4300, "label=outer draws=2");
	assert_int_equal(capture.events[0].event.kind, EVENT_INSTANT);
	assert_int_equal(capture.events[2].event.kind, EVENT_SLICE);
	assert_int_equal(capture.events[2].event.submission_id, 77);
	assert_int_equal(capture.events[2].event.pid, getpid());
	assert_int_equal(capture.events[2].event.tid, gettid());
	assert_string_equal(capture.events[2].track, "fake");
}

static void long_strings_span_slots_and_are_cut_between_characters(void **)
{
	char text[301] = "";

	for (size_t i = 0; i < sizeof(text) - 1; i += 2)
		memcpy(text + i, "é", sizeof("é"));
	trace_texts(batch, &commands, text, text, text, "end");
	submit(0, start_ns);
	assert_int_equal(capture.events[0].argument_bytes,
			 3 * (strlen("a= ") + 254) + strlen("d=end"));
	assert_non_null(strstr(capture.events[0].arguments, "éé d=end"));
}

static void the_variable_switches_tracepoints_one_by_one(void **)
{
	assert_true(trace_blit_enabled() && trace_end_pass_enabled() && !trace_rare_enabled());
	setenv(GPURING_TRACE_VARIABLE, "-blit, +rare,-pass", 1);
	reopen_queue();
	trace_begin_pass(batch, &commands, "");
	trace_blit(batch, &commands, 0, 0, 0, "");
	trace_rare(batch, &commands);
	trace_end_pass(batch, &commands, 0);
	assert_int_equal(commands.count, 1);
	submit(0, start_ns);
	expect(0, "rare", 0, 0, "");

	setenv(GPURING_TRACE_VARIABLE, "-all,pass", 1);
	reopen_queue();
	assert_true(trace_end_pass_enabled() && !trace_blit_enabled() && !trace_mark_enabled());
}

static void results_wait_for_the_gpu_and_release_their_flush_data(void **)
{
	struct fake_fence fence = { .status = -EAGAIN };

	trace_begin_pass(batch, &commands, "across");
	gpuring_trace_queue_submit(queue, batch, 1, &fence);
	trace_end_pass(batch, &commands, 9);
	gpuring_trace_queue_submit(queue, batch, 2, nullptr);
	assert_int_equal(gpuring_trace_queue_process(queue), 2);
	assert_int_equal(fence.releases, 0);

	fake_gpu_run(&commands, start_ns);
	fence.status = 0;
	collect();
	expect(0, "pass", 0, 1300, "label=across draws=9");
	assert_int_equal(fence.releases, 1);
}

static void a_hung_gpu_holds_a_bounded_queue_whose_events_count_as_lost(void **)
{
	struct fake_fence fence = { .status = -EAGAIN };
	int accepted = -1;

	do {
		commands.count = 0;
		trace_mark(batch, &commands, 0);
		accepted++;
	} while (gpuring_trace_queue_submit(queue, batch, 0, &fence) == 0);
	close_queue();
	capture_drain(true);
	assert_int_equal(accepted, 4096);
	assert_int_equal(fence.releases, 4096);
	assert_int_equal(capture.count, 0);
	assert_int_equal(capture_lost("no-timestamp"), 4096);
	assert_int_equal(capture_lost("queue-full"), 1);
}

static void skipped_tracepoints_are_no_events_and_lone_ends_are_counted(void **)
{
	trace_mark(batch, &commands, 1);
	commands.count = 0;
	trace_end_pass(batch, &commands, 0);
	submit(0, start_ns);
	assert_int_equal(capture.count, 0);
	assert_int_equal(capture_lost(nullptr), 1);
	assert_int_equal(capture_lost("unpaired"), 1);
}

static void clones_have_their_own_timestamps_and_outlive_the_original(void **)
{
	static struct fake_commands recorded;
	static struct fake_commands copies[2];
	struct gpuring_trace_batch *original;

	gpuring_trace_batch_open(queue, &original);
	for (uint64_t i = 0; i < 300; i++)
		trace_mark(original, &recorded, i);
	assert_int_equal(gpuring_trace_batch_clone(batch, copies, original, 0, 301), -ERANGE);
	for (uint32_t replay = 0; replay < 2; replay++) {
		gpuring_trace_batch_clone(batch, &copies[replay], original, 100, 290);
		gpuring_trace_queue_submit(queue, batch, replay, nullptr);
	}
	fake_gpu_run(&recorded, start_ns);
	fake_gpu_run(&copies[0], 0);
	fake_gpu_run(&recorded, start_ns + NS_PER_MS);
	gpuring_trace_batch_close(original);
	fake_gpu_run(&copies[1], 0);
	collect();

	assert_int_equal(capture.count, 2 * 190);
	for (uint64_t i = 0; i < capture.count; i++) {
		uint64_t n = 100 + i % 190;

		assert_int_equal(captured_number(&capture.events[i], "n"), n);
		assert_int_equal(capture.events[i].event.ts_ns - start_ns,
				 i / 190 * NS_PER_MS + n * FAKE_STEP_NS + FAKE_PIPE_DEPTH_NS);
	}
}

static void a_range_is_replayed_for_each_tile(void **)
{
	static struct fake_commands draws;

	trace_begin_pass(batch, &draws, "tile");
	trace_end_pass(batch, &draws, 5);

	uint32_t end = gpuring_trace_batch_get_position(batch);
	for (int tile = 0; tile < 100; tile++) {
		memcpy(&commands.list[commands.count], draws.list, end * sizeof(draws.list[0]));
		commands.count += end;
		assert_int_equal(gpuring_trace_batch_clone(batch, &commands, batch, 0, end), 0);
	}
	gpuring_trace_batch_discard(batch, 0, end);
	submit(0, start_ns);
	assert_int_equal(capture.count, 100);
	for (size_t tile = 0; tile < 100; tile++)
		expect(tile, "pass", tile * 2000, 1300, "label=tile draws=5");
}

static void record_and_fire(void *user, void *list, void *timestamps, uint32_t index,
			    bool end_of_pipe)
{
	fake_gpu_describe().record_timestamp(user, list, timestamps, index, end_of_pipe);
	if (!end_of_pipe)
		trace_mark(batch, list, gpuring_trace_batch_get_position(batch));
}

static void *create_and_fire(void *user, uint32_t count)
{
	trace_mark(batch, &commands, 0);
	return fake_gpu_describe().create_timestamps(user, count);
}

static void tracepoints_fire_inside_callbacks(void **)
{
	size_t blits = 0;

	options.record_timestamp = record_and_fire;
	options.create_timestamps = create_and_fire;
	reopen_queue();
	for (uint64_t i = 0; i < 500; i++)
		trace_blit(batch, &commands, 0, i, 0, "outer");
	submit(0, start_ns);

	for (size_t i = 0; i < capture.count; i++) {
		if (strcmp(capture.events[i].name, "blit") != 0)
			continue;
		assert_int_equal(captured_number(&capture.events[i], "width"), blits++);
		assert_int_equal(capture.events[i].event.ts_ns - start_ns, i * FAKE_STEP_NS);
	}
	assert_int_equal(blits, 500);
	assert_int_equal(capture.count, 2 * 500 + 7); /* and a mark for each further storage */
	/* Only the one fired while the batch's first storage was being made has nowhere to go. */
	assert_int_equal(capture_lost(nullptr), 1);
}

static void a_stopped_application_records_nothing_unless_always_instrumented(void **)
{
	collector_set_tracing(capture.source, false);
	wait_for_tracing(false);
	trace_mark(batch, &commands, 1);
	assert_int_equal(commands.count, 0);

	options.instrument_always = true;
	reopen_queue();
	trace_mark(batch, &commands, 2);
	submit(0, start_ns);
	assert_int_equal(capture.count, 0);
	trace_mark(batch, &commands, 3);
	collector_set_tracing(capture.source, true);
	usleep(30000); /* it listens every 10 ms */
	submit(0, start_ns = boottime_ns());
	assert_int_equal(capture.count, 1);
	expect(0, "mark", FAKE_PIPE_DEPTH_NS, 0, "n=3");
}

static void a_running_application_joins_a_later_collector(void **)
{
	trace_mark(batch, &commands, 1);
	submit(0, start_ns);
	capture_close();
	wait_for_tracing(false);
	capture_open_collector();
	wait_for_tracing(true);
	trace_mark(batch, &commands, 2);
	submit(0, start_ns = boottime_ns());
	expect(0, "mark", FAKE_PIPE_DEPTH_NS, 0, "n=2");
}

static uint64_t clock_ticks;
static uint64_t clock_at_ns;

static int calibrate(void *, uint64_t *ticks, uint64_t *boottime)
{
	*ticks = clock_ticks;
	*boottime = start_ns + clock_at_ns;
	return 0;
}

static void run_on_clock(uint64_t before, uint64_t ticks, uint64_t after_20_ms)
{
	trace_blit(batch, &commands, 0, 0, 0, "");
	clock_ticks = before;
	gpuring_trace_queue_submit(queue, batch, 0, nullptr);
	fake_gpu_run(&commands, ticks);
	commands.count = 0;
	clock_ticks = after_20_ms;
	clock_at_ns += 20 * NS_PER_MS;
	collect();
}

static void ticks_are_placed_across_a_reset_or_counted_as_lost(void **)
{
	options.calibrate = calibrate;
	options.tick_ns = 1000;
	reopen_queue();
	run_on_clock(900000, 905000, 920000);
	run_on_clock(920000, 1000, 4000);
	run_on_clock(4000, 5000, 6000);
	assert_int_equal(capture.count, 2);
	assert_int_equal(capture.events[0].event.ts_ns - start_ns, 5 * NS_PER_MS);
	assert_int_equal(capture.events[1].event.ts_ns - start_ns, 37 * NS_PER_MS);
	assert_int_equal(capture_lost("gpu-clock"), 1);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(typed_arguments_and_nested_slices_arrive),
		TEST(long_strings_span_slots_and_are_cut_between_characters),
		TEST(the_variable_switches_tracepoints_one_by_one),
		TEST(results_wait_for_the_gpu_and_release_their_flush_data),
		TEST(a_hung_gpu_holds_a_bounded_queue_whose_events_count_as_lost),
		TEST(skipped_tracepoints_are_no_events_and_lone_ends_are_counted),
		TEST(clones_have_their_own_timestamps_and_outlive_the_original),
		TEST(a_range_is_replayed_for_each_tile),
		TEST(tracepoints_fire_inside_callbacks),
		TEST(a_stopped_application_records_nothing_unless_always_instrumented),
		TEST(a_running_application_joins_a_later_collector),
		TEST(ticks_are_placed_across_a_reset_or_counted_as_lost),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
