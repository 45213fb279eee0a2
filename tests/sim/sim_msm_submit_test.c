#include "base/service.h"
#include "drivers/msm/kernel.h"
#include "tests/sim/rig.h"

#include <linux/capability.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* An Adreno 630 at 710 MHz. */
#define STEADY "sdm845,workload=steady"
#define CYCLES_PER_MS 710000
#define BO_BYTES 4096
#define RESULT_WORD 256

#define SELECT_CP_13 0x4008dd01
#define SELECT_CP_0 0x4808d001
#define CP_BUSY_CYCLES 2
#define THREAD_CONTROL 0x70970001
#define COPY(address) 0x703e8003, 0x40080000 + (address), (uint32_t)result, (uint32_t)(result >> 32)
#define RUN(...) run((const uint32_t[]){ __VA_ARGS__ }, sizeof((const uint32_t[]){ __VA_ARGS__ }))

static const struct sim_state *state;
static int node;
static struct msm_submit_bo bo;
static uint64_t *memory;
static uint64_t result; /* the GPU's address of RESULT_WORD */

static uint64_t ask(enum msm_gem_question question)
{
	struct msm_gem_info info = { .handle = bo.handle, .question = question };

	assert_int_equal(rig_call(node, MSM_IOCTL_GEM_INFO, &info), 0);
	return info.value;
}

static void start(const char *spec)
{
	struct msm_gem_new request = { BO_BYTES, MSM_BO_WRITE_COMBINED, 0 };

	state = rig_create(spec);
	node = rig_open_node();
	assert_int_equal(rig_call(node, MSM_IOCTL_GEM_NEW, &request), 0);
	bo = (struct msm_submit_bo){ MSM_SUBMIT_BO_READ | MSM_SUBMIT_BO_WRITE, request.handle, 0 };
	memory = mmap(nullptr, BO_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, node,
		      (off_t)ask(MSM_INFO_MMAP_OFFSET));
	assert_ptr_not_equal(memory, MAP_FAILED);
	result = ask(MSM_INFO_GPU_ADDRESS) + RESULT_WORD * sizeof(*memory);
}

static int set_sysprof(uint64_t level)
{
	struct msm_param_request request = { MSM_PIPE_3D, MSM_PARAM_SYSPROF, .value = level };

	return rig_call(node, MSM_IOCTL_SET_PARAM, &request);
}

/* Returns what the packets copied. */
static uint64_t run(const uint32_t *packets, size_t bytes)
{
	struct msm_submit_command command = { MSM_SUBMIT_COMMANDS, .size_bytes = (uint32_t)bytes };
	struct msm_gem_submit submit = { .flags = MSM_PIPE_3D,
					 .bo_count = 1,
					 .command_count = 1,
					 .bos = (uintptr_t)&bo,
					 .commands = (uintptr_t)&command };

	memory[RESULT_WORD] = 0;
	memcpy(memory, packets, bytes);
	assert_int_equal(rig_call(node, MSM_IOCTL_GEM_SUBMIT, &submit), 0);

	struct msm_wait_fence wait = { submit.fence, .seconds = INT32_MAX };
	assert_int_equal(rig_call(node, MSM_IOCTL_WAIT_FENCE, &wait), 0);
	wait.fence++;
	assert_int_equal(rig_call(node, MSM_IOCTL_WAIT_FENCE, &wait), -EINVAL);
	return memory[RESULT_WORD];
}

static uint64_t busy_cycles_after(uint64_t ms)
{
	rig_pass(ms * NS_PER_MS);
	return RUN(SELECT_CP_13, CP_BUSY_CYCLES, COPY(0x41a));
}

static void keeps_totals_only_with_sysprof(void **)
{
	start(STEADY);
	assert_int_equal(busy_cycles_after(15), 0);
	assert_int_equal(busy_cycles_after(20), 0);
	assert_int_equal(set_sysprof(3), -EINVAL);
	assert_int_equal(set_sysprof(1), 0);
	assert_int_equal(busy_cycles_after(20), 10 * CYCLES_PER_MS);
	assert_int_equal(busy_cycles_after(40), 30 * CYCLES_PER_MS);
	assert_int_equal(state->violations, 0);
}

static void waits_for_the_running_job(void **)
{
	start(STEADY);

	uint64_t begin_ns = clock_ns(CLOCK_MONOTONIC);
	busy_cycles_after(5);
	assert_int_equal(clock_ns(CLOCK_MONOTONIC) - begin_ns, 10 * NS_PER_MS);
}

static void completes_the_fence_of_a_lost_job(void **)
{
	start(STEADY ",lose_job=on");
	assert_int_equal(RUN(COPY(0x980)), 0);
	assert_int_not_equal(RUN(COPY(0x980)), 0);
	assert_int_equal(state->gpus[0].adreno.faults, 1);
}

#define ASSERT_VIOLATION(spec, words, ...)                                                         \
	start(spec);                                                                               \
	assert_int_equal(RUN(__VA_ARGS__), 0);                                                     \
	assert_non_null(strstr(state->first_violation, words))

static void records_violations(void **)
{
	ASSERT_VIOLATION(STEADY, "parity", SELECT_CP_13 ^ 1U << 27, 0, COPY(0x980));
	ASSERT_VIOLATION(STEADY, "parity", 0x70260000, COPY(0x980));
	ASSERT_VIOLATION(STEADY, "reserved slot", SELECT_CP_0, 0, COPY(0x980));
	ASSERT_VIOLATION(STEADY, "reserved slot", COPY(0x400));
	ASSERT_VIOLATION(STEADY, "protected", COPY(0x4d3));
	ASSERT_VIOLATION(STEADY, "past its buffer", SELECT_CP_13);
	ASSERT_VIOLATION(STEADY, "unknown opcode", THREAD_CONTROL, 1, COPY(0x980));
	ASSERT_VIOLATION(STEADY, "may not write", 0x703e8003, 0x40080980, 0, 0);
	ASSERT_VIOLATION("sm8550", "render thread", COPY(0x980));
	ASSERT_VIOLATION("sm8850", "protected", SELECT_CP_13, 0);
}

/* The exit status is the errno. */
static int sysprof_error_with(uint64_t capabilities)
{
	pid_t child = fork();
	int status;

	if (!child)
		_exit(service_drop_capabilities(capabilities) ? EXIT_FAILURE : -set_sysprof(1));
	waitpid(child, &status, 0);
	return WEXITSTATUS(status);
}

static void demands_the_kernels_capability(void **)
{
	start("sdm845,capabilities=on");
	assert_int_equal(sysprof_error_with(0), EPERM);
	if (set_sysprof(1)) {
		print_message("the rest needs root\n");
		skip();
	}
	assert_int_equal(sysprof_error_with(UINT64_C(1) << CAP_PERFMON), EPERM);
	assert_int_equal(sysprof_error_with(UINT64_C(1) << CAP_SYS_ADMIN), 0);
	start("sdm845,capabilities=on,kernel=7.2");
	assert_int_equal(sysprof_error_with(UINT64_C(1) << CAP_PERFMON), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(keeps_totals_only_with_sysprof),    RIG_TEST(waits_for_the_running_job),
		RIG_TEST(completes_the_fence_of_a_lost_job), RIG_TEST(records_violations),
		RIG_TEST(demands_the_kernels_capability),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
