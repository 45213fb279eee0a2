#include "tests/sim/rig.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define GET_PARAM 0xc0106444
#define ENABLE 0x40086446
#define DUMP 0x40086447
#define WORD(block, word) ((block) * 64 + (word))
#define GPU_ACTIVE WORD(0, 6)
#define UNTOUCHED 0xa5
/* Busy for 10 ms in every 20, at 800 MHz. */
#define STEADY "rk3568,workload=steady,unstable_ioctls=on"
#define CYCLES_PER_MS 800000

static uint32_t words[WORD(100, 0)];

static int switch_counters(int fd, uint32_t enable, uint32_t counter_set)
{
	return rig_call(fd, ENABLE, (uint32_t[]){ enable, counter_set });
}

static int dump(int fd)
{
	return rig_call(fd, DUMP, &(uint64_t){ (uintptr_t)words });
}

static int dump_after(int fd, uint64_t ms)
{
	rig_pass(ms * NS_PER_MS);
	return dump(fd);
}

static int start(const char *spec)
{
	rig_create(spec);

	int fd = rig_open_node();
	assert_int_equal(switch_counters(fd, 1, 0), 0);
	return fd;
}

static void writes_as_many_bytes_as_the_kernel(void **)
{
	static const struct {
		const char *board;
		size_t bytes;
	} sizes[] = { { "h6", 2048 },
		      { "rk3399", 1792 },
		      { "mt8183", 1536 },
		      { "h616", 1024 },
		      { "rk3568", 1024 },
		      { "mt8370", 1536 },
		      { "mt8192", 5888 },
		      { "mt8395", 6400 },
		      { "gs101", 7424 },
		      { "t620", 4096 },
		      { "mt8395,shader_present=0x80050005", 9728 } };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		char spec[80];
		size_t bytes = sizeof(words);

		snprintf(spec, sizeof(spec), "%s,unstable_ioctls=on", sizes[i].board);

		int fd = start(spec);
		memset(words, UNTOUCHED, sizeof(words));
		assert_int_equal(dump_after(fd, 5), 0);
		while (((uint8_t *)words)[bytes - 1] == UNTOUCHED)
			bytes--;
		assert_int_equal(bytes, sizes[i].bytes);
		close(fd);
	}
}

static void puts_the_v4_job_manager_in_block_7(void **)
{
	int fd = start("t620,workload=steady,unstable_ioctls=on,junk=off");

	assert_int_equal(dump_after(fd, 20), 0);
	assert_int_equal(words[WORD(7, 6)], 6'000'000);
	assert_int_equal(words[WORD(3, 2)], 0xffff);
	assert_int_equal(words[WORD(6, 2)], 0);
	assert_int_equal(words[WORD(8, 2)], 0);
}

static void fills_holes_with_junk(void **)
{
	int fd = start("mt8370,run=off,unstable_ioctls=on");

	assert_int_equal(dump_after(fd, 20), 0);
	assert_int_equal(words[WORD(3, 4)], 0);
	assert_int_not_equal(words[WORD(4, 4)], 0);
	assert_int_equal(words[WORD(5, 4)], 0);
}

static void sum_over_a_second(uint64_t period_us, uint64_t sums[WORD(4, 0)])
{
	int fd = start("rk3568,unstable_ioctls=on");

	for (uint64_t us = 0; us < 1'000'000; us += period_us) {
		if (us == 500000)
			rig_set("clock=333333333");
		rig_pass(period_us * NS_PER_US);
		assert_int_equal(dump(fd), 0);
		for (size_t i = 0; i < WORD(4, 0); i++)
			sums[i] += i % 64 < 4 ? 0 : words[i];
	}
	close(fd);
}

static void counts_the_same_at_every_period(void **)
{
	uint64_t fast[WORD(4, 0)] = {};
	uint64_t slow[WORD(4, 0)] = {};

	sum_over_a_second(125, fast);
	sum_over_a_second(500000, slow);
	assert_true(fast[GPU_ACTIVE] > 300'000'000);
	assert_memory_equal(fast, slow, sizeof(fast));
}

static void checks_parameters(void **)
{
	struct {
		uint32_t parameter, pad;
		uint64_t value;
	} request = { 2, 0, 0 };

	rig_create("mt8192");

	int fd = rig_open_node();
	assert_int_equal(rig_call(fd, GET_PARAM, &request), 0);
	assert_int_equal(request.value, 0x50045);
	request.parameter = 41;
	assert_int_equal(rig_call(fd, GET_PARAM, &request), -EINVAL);
	request.parameter = 0;
	request.pad = 1;
	assert_int_equal(rig_call(fd, GET_PARAM, &request), -EINVAL);
	assert_int_equal(rig_call(fd, GET_PARAM, nullptr), -EFAULT);
	assert_int_equal(rig_call(fd, 0xc010647f, &request), -EINVAL);
}

static void has_one_owner_behind_the_switch(void **)
{
	rig_create("rk3399,workload=steady");

	int owner = rig_open_node();
	int other = rig_open_node();
	assert_int_equal(switch_counters(owner, 1, 0), -ENOSYS);
	rig_set("unstable_ioctls=on");
	assert_int_equal(dump(owner), -EINVAL);
	assert_int_equal(switch_counters(owner, 1, 1), -EINVAL);
	assert_int_equal(switch_counters(owner, 1, 0), 0);
	assert_int_equal(switch_counters(other, 1, 0), -EBUSY);
	assert_int_equal(switch_counters(other, 0, 0), -EINVAL);
	assert_int_equal(dump(other), -EINVAL);

	rig_set("unstable_ioctls=off");
	assert_int_equal(dump_after(owner, 20), -ENOSYS);
	assert_int_equal(switch_counters(owner, 0, 0), -ENOSYS);
	rig_set("unstable_ioctls=on");
	assert_int_equal(switch_counters(owner, 1, 0), 0);
	assert_int_equal(dump_after(owner, 20), 0);
	assert_int_equal(words[GPU_ACTIVE], 20 * CYCLES_PER_MS);
}

static void lets_go_at_the_last_close(void **)
{
	int owner = start(STEADY);
	int copy = dup(owner);

	close(owner);
	assert_int_equal(dump(copy), 0);

	pid_t child = fork();
	if (!child)
		_exit(pause());
	close(copy);

	int other = rig_open_node();
	int while_alive = switch_counters(other, 1, 0);
	kill(child, SIGKILL);
	waitpid(child, nullptr, 0);
	assert_int_equal(while_alive, -EBUSY);
	assert_int_equal(switch_counters(other, 1, 0), 0);
}

static void loses_the_interval_of_a_failed_dump(void **)
{
	int fd = start(STEADY);

	rig_set("fail=EINTR,times=2");
	assert_int_equal(dump_after(fd, 20), -EINTR);
	assert_int_equal(dump_after(fd, 20), -EINTR);
	rig_pass(20 * NS_PER_MS);
	assert_int_equal(rig_call(fd, DUMP, &(uint64_t){}), -EFAULT);
	assert_int_equal(dump_after(fd, 1), 0);
	assert_int_equal(words[GPU_ACTIVE], CYCLES_PER_MS);
	rig_set("restart=on");
	assert_int_equal(dump_after(fd, 1), 0);
	assert_int_equal(words[GPU_ACTIVE], 0);
	rig_set("fail=EIO");
	assert_int_equal(dump(fd), -EIO);
	assert_int_equal(dump(fd), -EIO);
	assert_int_equal(switch_counters(fd, 1, 0), 0);
	assert_int_equal(dump(fd), 0);
}

static void needs_a_disable_after_a_reset(void **)
{
	int fd = start(STEADY);

	assert_int_equal(dump_after(fd, 20), 0);
	rig_set("after_reset=stale,reset=on");
	assert_int_equal(dump_after(fd, 40), 0);
	assert_int_equal(words[GPU_ACTIVE], 10 * CYCLES_PER_MS);
	rig_set("after_reset=zero");
	assert_int_equal(dump(fd), 0);
	assert_int_equal(words[WORD(0, 2)], 0);

	uint64_t before_ns = clock_ns(CLOCK_MONOTONIC);
	rig_set("after_reset=timeout");
	assert_int_equal(switch_counters(fd, 1, 0), 0);
	assert_int_equal(dump(fd), -ETIMEDOUT);
	assert_int_equal(clock_ns(CLOCK_MONOTONIC) - before_ns, NS_PER_S);
	assert_int_equal(switch_counters(fd, 0, 0), 0);
	assert_int_equal(switch_counters(fd, 1, 0), 0);
	assert_int_equal(dump_after(fd, 60), 0);
	assert_int_equal(words[GPU_ACTIVE], 30 * CYCLES_PER_MS);
}

static void recovers_from_a_fault_interrupt_only_by_sleeping(void **)
{
	int fd = start(STEADY ",run=off");

	rig_set("fault_interrupt=on,timeout=1ms");
	assert_int_equal(dump_after(fd, 100), -ETIMEDOUT);
	assert_int_equal(switch_counters(fd, 0, 0), 0);
	rig_pass(49 * NS_PER_MS);
	assert_int_equal(switch_counters(fd, 1, 0), -ETIMEDOUT);
	rig_pass(51 * NS_PER_MS);
	assert_int_equal(switch_counters(fd, 1, 0), 0);
}

static void saturates_or_wraps(void **)
{
	int fd = start(STEADY);

	assert_int_equal(dump_after(fd, 12000), 0);
	assert_int_equal(words[GPU_ACTIVE], UINT32_MAX);
	rig_set("overflow=wrap");
	assert_int_equal(dump_after(fd, 12000), 0);
	assert_int_equal(words[GPU_ACTIVE], (uint32_t)UINT64_C(4'800'000'000));
}

static void kills_open_files_on_unbinding(void **)
{
	int fd = start(STEADY);

	rig_set("bound=off");
	assert_int_equal(access("/dev/dri/renderD128", F_OK), -1);
	rig_set("bound=on");
	assert_int_equal(dump(fd), -ENODEV);
	assert_int_equal(switch_counters(rig_open_node(), 1, 0), 0);
}

static void makes_the_benchmarks_noise(void **)
{
	int fd = start("rk3568,workload=bench,unstable_ioctls=on");
	unsigned busy_dumps = 0;

	for (int i = 0; i < 160; i++) {
		unsigned counting = 0;

		assert_int_equal(dump_after(fd, 1), 0);
		/* Every word of a G52's core block is a counter. */
		for (size_t word = WORD(3, 4); word < WORD(4, 0); word++) {
			if (words[word])
				assert_in_range(words[word], 1 << 4, 1 << 19);
			counting += words[word] != 0;
		}
		assert_true(counting == 0 || counting == 45);
		busy_dumps += counting != 0;
	}
	assert_int_equal(busy_dumps, 40);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(writes_as_many_bytes_as_the_kernel),
		RIG_TEST(puts_the_v4_job_manager_in_block_7),
		RIG_TEST(fills_holes_with_junk),
		RIG_TEST(counts_the_same_at_every_period),
		RIG_TEST(checks_parameters),
		RIG_TEST(has_one_owner_behind_the_switch),
		RIG_TEST(lets_go_at_the_last_close),
		RIG_TEST(loses_the_interval_of_a_failed_dump),
		RIG_TEST(needs_a_disable_after_a_reset),
		RIG_TEST(recovers_from_a_fault_interrupt_only_by_sleeping),
		RIG_TEST(saturates_or_wraps),
		RIG_TEST(kills_open_files_on_unbinding),
		RIG_TEST(makes_the_benchmarks_noise),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
