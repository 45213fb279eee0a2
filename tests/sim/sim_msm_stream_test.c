#include "drivers/msm/kernel.h"
#include "tests/sim/rig.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

/* An Adreno 660 at 840 MHz. Its CP group has 14 slots, one of them the kernel's. */
#define STEADY "sm8350,workload=steady"
#define CYCLES_PER_MS 840000
#define TICKS_PER_MS 19200
#define CP_FREE_SLOTS 13

struct record {
	uint64_t ticks;
	uint32_t seqno, zero;
	uint64_t always, busy, other;
};

static const uint32_t selectors[CP_FREE_SLOTS + 1] = { 0, 2, 1 };
static struct msm_perfcntr_group group;
static struct msm_perfcntr_config config;

/* A valid request for three countables every millisecond, for a test to spoil. */
static void prepare(void)
{
	group = (struct msm_perfcntr_group){ "CP", 3, 0, (uintptr_t)selectors };
	config = (struct msm_perfcntr_config){ .flags = MSM_PERFCNTR_STREAM,
					       .group_count = 1,
					       .groups = (uintptr_t)&group,
					       .period_ns = NS_PER_MS,
					       .fifo_shift = 8,
					       .group_stride = sizeof(group) };
}

static int configure(int node)
{
	return rig_call(node, MSM_IOCTL_PERFCNTR_CONFIG, &config);
}

static int start(const char *spec)
{
	rig_create(spec);
	prepare();

	int stream = configure(rig_open_node());
	assert_true(stream >= 0);
	return stream;
}

static struct record next_record(int stream)
{
	struct record record;

	for (size_t got = 0; got < sizeof(record);) {
		ssize_t length = read(stream, (char *)&record + got, sizeof(record) - got);

		assert_true(length > 0);
		got += (size_t)length;
	}
	return record;
}

static void answers_the_probe_by_kernel_and_chip(void **)
{
	static const struct {
		const char *spec;
		int result;
	} cases[] = { { "sm8550", 0 },
		      { "sdm845", -EINVAL },
		      { "msm8996,kernel=7.2", -ENXIO },
		      { "sm8550,firmware=off", -ENXIO } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		rig_create(cases[i].spec);
		config = (struct msm_perfcntr_config){};
		assert_int_equal(configure(rig_open_node()), cases[i].result);
	}
}

#define ASSERT_REFUSED(spoil, error)                                                               \
	prepare();                                                                                 \
	(spoil);                                                                                   \
	assert_int_equal(configure(node), -(error))

static void refuses_wrong_requests(void **)
{
	const struct sim_state *state = rig_create(STEADY);
	int node = rig_open_node();

	ASSERT_REFUSED(config.flags |= 4, EINVAL);
	ASSERT_REFUSED(config.group_stride = 0, EINVAL);
	ASSERT_REFUSED(config.group_count = 16, EINVAL);
	ASSERT_REFUSED(config.period_ns = 0, EINVAL);
	ASSERT_REFUSED(config.fifo_shift = 28, EINVAL);
	ASSERT_REFUSED(config.fifo_shift = 5, EINVAL);
	ASSERT_REFUSED(config.fifo_shift = 27, ENOMEM);
	ASSERT_REFUSED(config.flags = 0, EINVAL);
	ASSERT_REFUSED(config.groups = 8, EFAULT);
	ASSERT_REFUSED(group.name[0] = 'c', EINVAL);
	ASSERT_REFUSED(group.pad = 1, EINVAL);
	ASSERT_REFUSED(group.count = CP_FREE_SLOTS + 1, EINVAL);
	ASSERT_REFUSED(group.selectors = 0, EINVAL);
	assert_int_equal(state->violations, 0);

	prepare();
	group.count = 0;
	assert_true(configure(node) >= 0);
	assert_int_equal(state->violations, 1);
	ASSERT_REFUSED(group.pad = 1, EBUSY);
}

static void shares_slots_with_reservations(void **)
{
	rig_create(STEADY);

	int rival = rig_open_node();
	int node = rig_open_node();
	prepare();
	config.flags = config.fifo_shift = config.period_ns = group.selectors = 0;
	group.count = CP_FREE_SLOTS - 2;
	assert_int_equal(configure(rival), 0);
	ASSERT_REFUSED(config.flags |= MSM_PERFCNTR_UPDATE, E2BIG);
	assert_int_equal(group.count, 2);
	close(rival);
	prepare();
	assert_true(configure(node) >= 0);
}

static void gives_running_totals(void **)
{
	int stream = start(STEADY);
	struct record first = next_record(stream);
	struct record last = first;

	for (int i = 0; i < 40; i++)
		last = next_record(stream);
	assert_int_equal(first.seqno, 0);
	assert_int_equal(last.seqno, 40);
	assert_int_equal(last.ticks - first.ticks, 40 * TICKS_PER_MS);
	assert_int_equal(last.always - first.always, 40 * CYCLES_PER_MS);
	assert_int_equal(last.busy - first.busy, 20 * CYCLES_PER_MS);
}

static void splits_and_drops_records(void **)
{
	int stream = start(STEADY);
	char bytes[1024];

	fcntl(stream, F_SETFL, O_NONBLOCK);
	assert_int_equal(read(stream, bytes, sizeof(bytes)), -1);
	assert_int_equal(errno, EAGAIN);
	/* Six records of 40 bytes fit in 256; the next begins 16 bytes before the end. */
	rig_pass(10 * NS_PER_MS);
	assert_int_equal(read(stream, bytes, sizeof(bytes)), 240);
	rig_pass(NS_PER_MS);
	assert_int_equal(read(stream, bytes, sizeof(bytes)), 16);
	assert_memory_equal(bytes + 8, &(uint64_t){}, 8);
	assert_int_equal(read(stream, bytes, sizeof(bytes)), 24);
}

static void is_silent_while_the_gpu_sleeps(void **)
{
	int stream = start(STEADY ",run=off");
	struct pollfd input = { .fd = stream, .events = POLLIN };

	assert_int_equal(poll(&input, 1, 1000), 0);
	for (int wake = 0; wake < 2; wake++) {
		rig_set("frames=1");
		assert_int_equal(poll(&input, 1, 1000), 1);

		struct record record = next_record(stream);
		assert_int_equal(record.seqno, 0);
		assert_in_range(record.always, 1, CYCLES_PER_MS);
		while (poll(&input, 1, 100) == 1)
			record = next_record(stream);
		/* 10 ms of work, and 66 ms until the power goes. */
		assert_in_range(record.seqno + 1, 75, 76);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(answers_the_probe_by_kernel_and_chip),
		RIG_TEST(refuses_wrong_requests),
		RIG_TEST(shares_slots_with_reservations),
		RIG_TEST(gives_running_totals),
		RIG_TEST(splits_and_drops_records),
		RIG_TEST(is_silent_while_the_gpu_sleeps),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
