#include "base/array.h"
#include "drivers/msm/privileged.h"
#include "tests/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define A6XX_GROUPS 15
#define A6XX_CP_SLOTS 14

static void only_sound_requests_to_msm_get_through(void **)
{
	struct msm_stream_request sound = { .period_ns = MSM_STREAM_MIN_PERIOD_NS,
					    .fifo_shift = MSM_STREAM_MAX_FIFO_SHIFT,
					    .generation = ADRENO_A6XX,
					    .counts = { A6XX_CP_SLOTS } };
	struct msm_stream_request unsound[] = { sound, sound, sound, sound, sound };
	int fd = open("/dev/null", O_RDONLY | O_CLOEXEC);

	unsound[0].period_ns--;
	unsound[1].fifo_shift++;
	unsound[2].generation = ADRENO_A8XX + 1;
	unsound[3].counts[0]++;
	unsound[4].counts[A6XX_GROUPS] = 1;
	for (size_t i = 0; i < ARRAY_SIZE(unsound); i++)
		assert_int_equal(msm_open_stream(fd, &unsound[i]), -EINVAL);
	assert_int_equal(msm_open_stream(fd, &sound), -ENODEV);
	assert_int_equal(msm_set_sysprof(fd), -ENODEV);
	close(fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_sound_requests_to_msm_get_through),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
