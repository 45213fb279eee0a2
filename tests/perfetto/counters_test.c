/* The per-sample encoder gives nanopb's bytes, and leaves out only the inside of runs of zeros. */
#include "base/array.h"
#include "exporter/perfetto/counters.h"
#include "tests/unit.h"

#include <math.h>
#include <string.h>

#define BASELINE_NS 1000
#define SEQUENCE_ID 7
#define MAX_FIELDS 256

struct fixture {
	struct packet_target target;
	struct sequence sequence;
	struct gpuring_gpu gpu;
	struct gpuring_field fields[MAX_FIELDS];
	const struct gpuring_field *field_list[MAX_FIELDS];
	struct stream stream;
	struct counters *counters;
	struct buffer written;
	struct buffer expected;
};

static void capture(struct packet_target *target, const uint8_t *packet, size_t bytes)
{
	struct fixture *fixture = CONTAINER_OF(target, struct fixture, target);

	buffer_append(&fixture->written, packet, bytes);
}

static int set_up(void **state)
{
	struct fixture *fixture = *state = test_calloc(1, sizeof(*fixture));

	fixture->target = (struct packet_target){ .write = capture, .sequence_id = SEQUENCE_ID };
	fixture->sequence.target = &fixture->target;
	fixture->stream = (struct stream){ .gpu = &fixture->gpu,
					   .fields = fixture->field_list,
					   .baseline_ns = BASELINE_NS };
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;

	buffer_free(&fixture->sequence.scratch);
	buffer_free(&fixture->written);
	buffer_free(&fixture->expected);
	test_free(fixture);
	return 0;
}

static void add_field(struct fixture *fixture, uint32_t id, enum gpuring_kind kind)
{
	size_t position = fixture->stream.selected_count++;

	fixture->fields[position] = (struct gpuring_field){
		.name = "NAME", .unit = "", .description = "", .group = "", .id = id, .kind = kind
	};
	fixture->field_list[position] = &fixture->fields[position];
}

/* The descriptors are nanopb's own work, so they are not compared. */
static void open_counters(struct fixture *fixture)
{
	fixture->counters = counters_open(&fixture->sequence, &fixture->stream);
	fixture->written.bytes = fixture->expected.bytes = 0;
}

static void expect_packet(struct fixture *fixture, uint64_t ts_ns, GpuCounterValue *values,
			  size_t count)
{
	bool live = fixture->target.live;
	GpuCounterEvent event = { .counters = values,
				  .counters_count = (pb_size_t)count,
				  .has_gpu_id = fixture->gpu.index,
				  .gpu_id = (int32_t)fixture->gpu.index,
				  .has_counter_descriptor_iid = live,
				  .counter_descriptor_iid = 1 };
	TracePacket packet = { .has_timestamp = true,
			       .timestamp = ts_ns,
			       .has_trusted_packet_sequence_id = !live,
			       .trusted_packet_sequence_id = SEQUENCE_ID,
			       .has_sequence_flags = live,
			       .sequence_flags = TracePacket_Flag_NEEDS_STATE,
			       .gpu_counter_event = &event };

	assert_true(buffer_append_message(&fixture->expected, TracePacket_fields, &packet));
}

static GpuCounterValue whole(uint32_t id, int64_t value)
{
	return (GpuCounterValue){ .counter_id = id, .has_int_value = true, .int_value = value };
}

static GpuCounterValue real(uint32_t id, double value)
{
	return (GpuCounterValue){ .counter_id = id,
				  .has_double_value = true,
				  .double_value = value };
}

static void close_and_compare(struct fixture *fixture)
{
	counters_close(fixture->counters);
	assert_int_equal(fixture->written.bytes, fixture->expected.bytes);
	assert_memory_equal(fixture->written.data, fixture->expected.data, fixture->written.bytes);
}

/* Both sides of every power of two, under ids and timestamps of several lengths. */
static void check_every_length(struct fixture *fixture, uint32_t first_id)
{
	GpuCounterValue zeros[MAX_FIELDS];
	GpuCounterValue entries[MAX_FIELDS];
	double values[MAX_FIELDS];
	size_t count = 0;

	for (unsigned bit = 1; bit <= 53; bit++) {
		for (int64_t below = 0; below <= 2; below++, count++) {
			uint32_t id = (uint32_t)(count * count);
			int64_t value = ((int64_t)1 << bit) - below;
			bool metric = below == 2;

			values[count] = metric ? (double)value - 0.5 : (double)value;
			add_field(fixture, id, metric ? GPURING_KIND_METRIC : GPURING_KIND_TOTAL);
			id += first_id;
			entries[count] = metric ? real(id, values[count]) : whole(id, value);
			zeros[count] = metric ? real(id, 0) : whole(id, 0);
		}
	}
	open_counters(fixture);
	expect_packet(fixture, BASELINE_NS, zeros, count);
	for (unsigned bit = 10; bit < 64; bit++) {
		counters_add(fixture->counters, UINT64_C(1) << bit, values);
		expect_packet(fixture, UINT64_C(1) << bit, entries, count);
	}
	close_and_compare(fixture);
}

static void a_file_gets_the_bytes_of_nanopb(void **state)
{
	check_every_length(*state, 0);
}

static void traced_gets_the_bytes_of_nanopb_for_another_gpu(void **state)
{
	struct fixture *fixture = *state;

	fixture->target.live = true;
	fixture->gpu.index = 30;
	check_every_length(fixture, 3'000'000);
}

/*
 * One counter, a character a sample: a digit, or '?' for unknown; '|' flushes. `packets` has the
 * value in the packet of the baseline and then of each sample, ' ' for none; after '+' comes a
 * second packet for the same time.
 */
static void check_thinning(struct fixture *fixture, const char *samples, const char *packets)
{
	uint64_t ts_ns = BASELINE_NS;

	fixture->stream.selected_count = 0;
	add_field(fixture, 1, GPURING_KIND_CONSTANT);
	add_field(fixture, 2, GPURING_KIND_TOTAL);
	open_counters(fixture);
	for (; *samples; samples++) {
		double values[] = { 4, *samples == '?' ? (double)NAN : *samples - '0' };

		if (*samples == '|')
			counters_flush(fixture->counters);
		else
			counters_add(fixture->counters, ++ts_ns, values);
	}
	for (ts_ns = BASELINE_NS; *packets; packets++) {
		GpuCounterValue value = whole(2, *packets - '0');

		if (*packets == '+')
			ts_ns--;
		else
			expect_packet(fixture, ts_ns++, &value, *packets != ' ');
	}
	close_and_compare(fixture);
}

static void both_ends_of_a_run_of_zeros_stay(void **state)
{
	check_thinning(*state, "500007", "050  07");
	check_thinning(*state, "507", "0507");
	check_thinning(*state, "5007", "05007");
	check_thinning(*state, "0005000", "0  050 0");
	check_thinning(*state, "555", "0555");
}

static void a_flush_adds_no_third_zero(void **state)
{
	check_thinning(*state, "500|007", "050  07");
	check_thinning(*state, "500|7", "050 +07");
	check_thinning(*state, "5||7|", "057");
}

static void a_value_is_not_drawn_back_over_unknown_ones(void **state)
{
	check_thinning(*state, "5???7", "050 07");
}

static void what_a_device_never_reports_gets_no_track(void **state)
{
	struct fixture *fixture = *state;

	fixture->stream.feed = GPURING_FEED_DEVICE;
	check_thinning(fixture, "???", "    ");
	check_thinning(fixture, "??5", "  05");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_file_gets_the_bytes_of_nanopb),
		TEST(traced_gets_the_bytes_of_nanopb_for_another_gpu),
		TEST(both_ends_of_a_run_of_zeros_stay),
		TEST(a_flush_adds_no_third_zero),
		TEST(a_value_is_not_drawn_back_over_unknown_ones),
		TEST(what_a_device_never_reports_gets_no_track),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
