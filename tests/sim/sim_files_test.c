#include "base/file.h"
#include "tests/sim/rig.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define RK3568 "/sys/devices/platform/fde60000.gpu"
#define CUR_FREQ RK3568 "/devfreq/fde60000.gpu/cur_freq"
#define SWITCH "/sys/module/panfrost/parameters/unstable_ioctls"
#define GAME_FDINFO "/proc/4194201/fdinfo/5"

static void assert_render_node(const struct stat *status)
{
	assert_true(S_ISCHR(status->st_mode));
	assert_int_equal(status->st_rdev, makedev(226, 128));
}

static void shows_nodes_as_devices(void **)
{
	char path[PATH_MAX];
	struct stat status;

	rig_create("sdm845");
	assert_int_equal(stat("/dev/dri/renderD128", &status), 0);
	assert_render_node(&status);
	assert_int_equal(stat("/proc/4194201/fd/5", &status), 0);
	assert_render_node(&status);
	assert_int_equal(fstat(rig_open_node(), &status), 0);
	assert_render_node(&status);
	assert_string_equal(realpath("/sys/dev/char/226:128/device", path),
			    "/sys/devices/platform/soc@0/ae01000.display-controller");
}

static void counts_writes_to_the_switch(void **)
{
	const struct sim_state *state = rig_create("rk3568");

	assert_string_equal(rig_read(SWITCH), "N");
	assert_int_equal(file_write(SWITCH, 0, "1"), 0);
	assert_int_equal(file_write(SWITCH, 0, "maybe"), -EINVAL);
	assert_string_equal(rig_read(SWITCH), "Y");
	assert_int_equal(state->switch_writes, 2);
	assert_int_equal(chmod(rig_path(SWITCH), 0444), 0);
	assert_int_equal(file_write(SWITCH, 0, "0"), -EACCES);
}

static void serves_what_a_test_puts_in_place(void **)
{
	int64_t hz;

	rig_create("rk3568");

	int fd = file_open(CUR_FREQ);
	rig_set("throttle=2");
	assert_int_equal(file_reread_number(fd, &hz), 0);
	assert_int_equal(hz, 600'000'000);
	assert_int_equal(chmod(rig_path(CUR_FREQ), 0644), 0);
	assert_int_equal(file_write(rig_path(CUR_FREQ), 0, "799999987\n"), 0);
	assert_int_equal(file_reread_number(fd, &hz), 0);
	assert_int_equal(hz, 799'999'987);
}

static void sleeps_after_the_autosuspend_delay(void **)
{
	rig_create("rk3568,workload=sleepy");
	rig_pass(99 * NS_PER_MS);
	assert_string_equal(rig_read(RK3568 "/power/runtime_status"), "active");
	rig_pass(2 * NS_PER_MS);
	assert_string_equal(rig_read(RK3568 "/power/runtime_status"), "suspended");
	rig_pass(4000 * NS_PER_MS);
	assert_string_equal(rig_read(RK3568 "/power/runtime_active_time"), "1100");
}

static void times_jobs_only_while_profiling(void **)
{
	rig_create("rk3568,workload=steady");
	rig_pass(NS_PER_S);
	assert_null(strstr(rig_read(GAME_FDINFO), "drm-engine"));
	assert_int_equal(file_write(RK3568 "/profiling", 0, "1"), 0);
	rig_pass(NS_PER_S);
	/* 90% of the fragment jobs, which are three quarters of half a second. */
	assert_non_null(strstr(rig_read(GAME_FDINFO), "drm-engine-fragment:\t337500000 ns\n"));
	assert_non_null(strstr(rig_read(GAME_FDINFO), "drm-resident-memory:\t290 MiB\n"));
}

static void differs_by_kernel(void **)
{
	static const struct {
		const char *spec;
		bool has_engines;
	} cases[] = { { "rk3568,kernel=6.1", false },
		      { "rk3568,profiling=1", true },
		      { "rk3588,kernel=6.12", false },
		      { "rk3588,profiling=1", false },
		      { "rk3588,profiling=2", true },
		      { "sdm845,kernel=6.1", true },
		      { "bcm2711", true },
		      { "a64", false } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		rig_create(cases[i].spec);
		assert_non_null(strstr(rig_read(GAME_FDINFO), "flags:"));
		assert_int_equal(strstr(rig_read(GAME_FDINFO), "drm-engine-") != nullptr,
				 cases[i].has_engines);
	}
}

static void loads_the_driver_late(void **)
{
	rig_create("rk3568,bound=off");
	assert_string_equal(rig_read(SWITCH), strerror(ENOENT));
	assert_string_equal(rig_read(CUR_FREQ), strerror(ENOENT));
	rig_set("bound=on");
	assert_string_equal(rig_read(SWITCH), "N");
	assert_string_equal(rig_read(CUR_FREQ), "800000000");
}

static void binds_an_unknown_mali_only_before_7_2(void **)
{
	rig_create("mali-unknown");
	assert_int_equal(access("/dev/dri/renderD128", F_OK), 0);
	rig_create("mali-unknown,kernel=7.2");
	assert_int_equal(access("/dev/dri/renderD128", F_OK), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(shows_nodes_as_devices),
		RIG_TEST(counts_writes_to_the_switch),
		RIG_TEST(serves_what_a_test_puts_in_place),
		RIG_TEST(sleeps_after_the_autosuspend_delay),
		RIG_TEST(times_jobs_only_while_profiling),
		RIG_TEST(differs_by_kernel),
		RIG_TEST(loads_the_driver_late),
		RIG_TEST(binds_an_unknown_mali_only_before_7_2),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
