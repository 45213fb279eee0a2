/* The frame timer on a GL whose results are late, disjoint or missing as each test wants. */
#include "base/array.h"
#include "base/clock.h"
#include "exporter/collector/collector.h"
#include "tests/trace/capture.h"
#include "tests/unit.h"

#include <gpuring-trace.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* From the extension's specification. */
enum {
	VERSION = 0x1F02,
	COUNTER_BITS = 0x8864,
	TIME_ELAPSED = 0x88BF,
	TIMESTAMP = 0x8E28,
};

static struct fake_gl {
	const char *extensions;
	int timestamp_bits;
	unsigned latency; /* in swaps */
	int disjoint;
	unsigned swaps;
	unsigned polls;
	unsigned calls;
	uint64_t clock_ns;
	uint32_t active;
	uint32_t generated;
	int live;
	struct {
		uint64_t value;
		unsigned ready_at;
	} queries[64];
} gl;

static struct gpuring_frames *frames;

static const char *get_string(uint32_t name)
{
	gl.calls++;
	return name == VERSION ? "OpenGL ES 3.1" : gl.extensions;
}

static void get_integer(uint32_t name, int *value)
{
	assert_int_equal(name, 0x8FBB);
	*value = gl.disjoint;
	gl.disjoint = 0;
}

static void generate(int count, uint32_t *names)
{
	gl.live += count;
	while (count--)
		names[count] = ++gl.generated;
}

static void destroy(int count, const uint32_t *names)
{
	assert_in_range(names[0], 1, gl.generated);
	gl.live -= count;
}

static void begin(uint32_t target, uint32_t name)
{
	assert_true(target == TIME_ELAPSED && !gl.active);
	gl.calls++;
	gl.active = name;
	gl.queries[name].value = gl.clock_ns;
}

static void end(uint32_t target)
{
	assert_true(target == TIME_ELAPSED && gl.active);
	gl.queries[gl.active].value = gl.clock_ns - gl.queries[gl.active].value;
	gl.queries[gl.active].ready_at = gl.swaps + gl.latency;
	gl.active = 0;
}

static void stamp(uint32_t name, uint32_t target)
{
	assert_true(target == TIMESTAMP && gl.timestamp_bits);
	gl.queries[name].value = gl.clock_ns % (UINT64_C(1) << gl.timestamp_bits);
	gl.queries[name].ready_at = gl.swaps + gl.latency;
}

static void get_target(uint32_t target, uint32_t name, int *value)
{
	*value = name != COUNTER_BITS  ? (int)gl.active
		 : target == TIMESTAMP ? gl.timestamp_bits
				       : 64;
}

static void get_flag(uint32_t query, uint32_t name, uint32_t *value)
{
	assert_int_equal(name, 0x8867);
	gl.polls++;
	*value = gl.swaps >= gl.queries[query].ready_at;
}

static void get_result(uint32_t query, uint32_t name, uint64_t *value)
{
	assert_int_equal(name, 0x8866);
	assert_true(gl.swaps >= gl.queries[query].ready_at); /* or it would wait */
	*value = gl.queries[query].value;
}

static gpuring_gl_function load(const char *name)
{
#define ENTRY(name, function)                                                                      \
	{                                                                                          \
		name, (gpuring_gl_function)(function)                                              \
	}
	static const struct {
		const char *name;
		gpuring_gl_function function;
	} functions[] = {
		ENTRY("glGetString", get_string),
		ENTRY("glGetIntegerv", get_integer),
		ENTRY("glGenQueriesEXT", generate),
		ENTRY("glDeleteQueriesEXT", destroy),
		ENTRY("glBeginQueryEXT", begin),
		ENTRY("glEndQueryEXT", end),
		ENTRY("glQueryCounterEXT", stamp),
		ENTRY("glGetQueryivEXT", get_target),
		ENTRY("glGetQueryObjectuivEXT", get_flag),
		ENTRY("glGetQueryObjectui64vEXT", get_result),
	};

	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (!strcmp(functions[i].name, name))
			return functions[i].function;
	fail_msg("the timer wants %s", name);
	return nullptr;
}

static void swap(void *)
{
	gl.swaps++;
	usleep(200);
}

/* Frame n takes the GPU 100 + n nanoseconds. */
static void draw(unsigned count)
{
	while (count--) {
		unsigned polls = gl.polls;

		gl.clock_ns += 100 + gl.swaps;
		gpuring_frames_swap(frames, swap, nullptr);
		assert_in_range(gl.polls - polls, 0, 1);
	}
}

/* Checks that every frame came once, and returns how many have their GPU time. */
static unsigned finish(void)
{
	uint64_t seen = 0;
	unsigned timed = 0;

	gpuring_frames_close(frames, true);
	capture_drain(true);
	assert_true(!gl.live && !gl.active);
	assert_int_equal(capture.count, gl.swaps - 1);
	for (size_t i = 0; i < capture.count; i++) {
		const struct captured *frame = &capture.events[i];
		uint64_t number = captured_number(frame, "frame");
		uint64_t gpu_ns = captured_number(frame, "gpu_ns");

		seen |= UINT64_C(1) << number;
		assert_in_range(captured_number(frame, "cpu_ns"), 1, NS_PER_S);
		assert_true(frame->event.dur_ns >= 200 * NS_PER_US);
		assert_true(gpu_ns == UINT64_MAX || gpu_ns == 100 + number);
		timed += gpu_ns != UINT64_MAX;
	}
	assert_int_equal(seen, (UINT64_C(1) << gl.swaps) - 2);
	return timed;
}

static int set_up(void **)
{
	if (!capture.source)
		capture_open_collector();
	capture_reset();
	gl = (struct fake_gl){ .extensions = "GL_OES_x GL_EXT_disjoint_timer_query",
			       .timestamp_bits = 10,
			       .latency = 3 };
	return gpuring_frames_open(load, false, &frames);
}

static void frames_tile_the_time_and_get_their_own_gpu_time(void **)
{
	draw(41);
	assert_int_equal(finish(), 38);
	for (size_t i = 1; i < capture.count; i++)
		assert_int_equal(capture.events[i].event.ts_ns - capture.events[i].event.dur_ns,
				 capture.events[i - 1].event.ts_ns);
	assert_int_equal(capture_lost(nullptr), 0);
}

static void a_stalled_gpu_holds_eight_queries(void **)
{
	gl.latency = 1000;
	draw(41);
	assert_int_equal(finish(), 0);
	assert_int_equal(capture_lost("gpu-time-backlog"), 41 - 8);
}

static void disjoint_results_are_dropped_and_the_application_still_sees_the_flag(void **)
{
	draw(20);
	gl.disjoint = 1;
	draw(10);
	assert_true(gpuring_frames_read_disjoint(frames));
	assert_false(gpuring_frames_read_disjoint(frames));
	gl.disjoint = 1;
	assert_true(gpuring_frames_read_disjoint(frames));
	draw(11);
	assert_int_equal(finish(), 38 - 6);
	assert_int_equal(capture_lost("gpu-time-disjoint"), 6);
}

static void sharing_frees_the_elapsed_query_at_the_cost_of_one_result(void **)
{
	draw(20);
	gpuring_frames_share(frames);
	begin(TIME_ELAPSED, 63);
	draw(21);
	end(TIME_ELAPSED);
	assert_int_equal(finish(), 37);
}

static void an_active_query_is_respected_even_without_timestamps(void **)
{
	gl.timestamp_bits = 0;
	begin(TIME_ELAPSED, 63);
	draw(10);
	end(TIME_ELAPSED);
	assert_int_equal(finish(), 0);
}

static void a_missing_extension_is_reported_once(void **state)
{
	int saved = dup(STDERR_FILENO);
	int log = memfd_create("log", 0);
	char text[256] = "";

	gpuring_frames_close(frames, true);
	dup2(log, STDERR_FILENO);
	for (int context = 0; context < 2; context++) {
		set_up(state);
		gl.extensions = "GL_EXT_disjoint_timer_query_webgl2";
		draw(10);
		assert_int_equal(finish(), 0);
	}
	dup2(saved, STDERR_FILENO);
	assert_true(pread(log, text, sizeof(text) - 1, 0) > 0);
	assert_string_equal(text, "gpuring: frames have no GPU time: this context lacks "
				  "GL_EXT_disjoint_timer_query\n");
}

static void no_gl_call_is_made_while_nobody_traces(void **state)
{
	gpuring_frames_close(frames, true);
	capture_drain(true);
	collector_set_tracing(capture.source, false);
	set_up(state);
	draw(10);
	gpuring_frames_close(frames, true);
	assert_int_equal(gl.swaps, 10);
	assert_int_equal(gl.calls, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(a_missing_extension_is_reported_once, set_up),
		cmocka_unit_test_setup(frames_tile_the_time_and_get_their_own_gpu_time, set_up),
		cmocka_unit_test_setup(a_stalled_gpu_holds_eight_queries, set_up),
		cmocka_unit_test_setup(
			disjoint_results_are_dropped_and_the_application_still_sees_the_flag,
			set_up),
		cmocka_unit_test_setup(sharing_frees_the_elapsed_query_at_the_cost_of_one_result,
				       set_up),
		cmocka_unit_test_setup(an_active_query_is_respected_even_without_timestamps,
				       set_up),
		cmocka_unit_test_setup(no_gl_call_is_made_while_nobody_traces, set_up),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
