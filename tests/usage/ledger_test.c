/* Looks come one second apart, at a GPU with one engine. */
#include "base/clock.h"
#include "drivers/usage/ledger.h"
#include "tests/unit.h"

#include <stdio.h>
#include <string.h>

#define CLIENT_BYTES 4096
#define NO_KEY UINT64_MAX

static const struct fdinfo layout = { .engine_count = 1, .engines = { { .name = "gpu" } } };
static struct ledger ledger;
static struct look look;

static int begin(void **)
{
	ledger = (struct ledger){ .layout = &layout };
	look = (struct look){ .complete = true, .kernel_counts = true, .baseline = true };
	return 0;
}

static int end(void **)
{
	ledger_free(&ledger);
	return 0;
}

/* Its pid is 100 times its id, and nothing is known of when it was opened. */
static struct drm_client client(uint64_t id, uint64_t busy_ms)
{
	return (struct drm_client){
		.pid = (int32_t)(100 * id),
		.cgroup = "/games",
		.info = { .client_id = id,
			  .resident_bytes = CLIENT_BYTES,
			  .engine_count = busy_ms != NO_KEY,
			  .engines = { { "gpu", 1, .busy_ns = busy_ms * NS_PER_MS } } },
	};
}

static struct drm_client just_opened(uint64_t id, uint64_t busy_ms)
{
	struct drm_client opened = client(id, busy_ms);

	opened.opened_after_ns = look.start_ns;
	return opened;
}

/* Returns the device's busy milliseconds since the previous look. */
static uint64_t see_all(const struct drm_client *clients, size_t count)
{
	uint64_t before_ns = ledger.device.busy_ns[0];

	ledger_drop_gone(&ledger);
	look.clients = clients;
	look.client_count = count;
	look.start_ns = look.end_ns += NS_PER_S;
	assert_int_equal(ledger_update(&ledger, &look), 0);
	look.clients = nullptr;
	look.baseline = false;
	return (ledger.device.busy_ns[0] - before_ns) / NS_PER_MS;
}

static uint64_t see(struct drm_client only)
{
	return see_all(&only, 1);
}

static uint64_t see_two(struct drm_client first, struct drm_client second)
{
	return see_all((struct drm_client[]){ first, second }, 2);
}

/* Pid 0 gives the first cgroup. */
static struct account account_of(int32_t pid)
{
	for (size_t i = 0; i < ledger.account_count; i++)
		if (ledger.accounts[i].pid == pid)
			return ledger.accounts[i];
	fail_msg("pid %d has no account", pid);
	return (struct account){};
}

static void a_step_back_is_held_until_it_catches_up(void **)
{
	see(client(1, 1000));
	assert_int_equal(see(client(1, 1900)), 900);
	assert_int_equal(see(client(1, 1850)), 0);
	assert_int_equal(see(client(1, 2400)), 500);
}

static void panthors_time_wraps_at_any_timer_rate(void **)
{
	see(client(1, 768400));
	assert_int_equal(see(client(1, 300)), 514); /* 24 MHz wraps at 768614 ms */
	assert_int_equal(see(client(1, 700)), 400);
	see(client(2, 18000));
	assert_int_equal(see(client(2, 100)), 546); /* 1 GHz wraps at 18446 ms */
}

static void another_large_drop_is_a_new_start(void **)
{
	see(client(1, 500000));
	assert_int_equal(see(client(1, 200)), 200);
	see(client(2, 500000));
	assert_int_equal(see(client(2, 90000)), 0);
	assert_int_equal(see(client(2, 90250)), 250);
}

static void an_old_client_is_not_charged_its_past(void **)
{
	assert_int_equal(see(just_opened(5, 3'600'000)), 0);
	assert_int_equal(see(client(5, 3'600'000)), 0);
	assert_int_equal(ledger.device.uncounted, 0);
	assert_int_equal(see(client(6, 400)), 0);	     /* found by a sweep */
	assert_int_equal(see(just_opened(4, 400)), 0);	     /* older than one seen before */
	assert_int_equal(see(just_opened(7, 3'600'000)), 0); /* too much for one second */
}

static void a_client_opened_since_the_last_look_is_charged_in_full(void **)
{
	see(client(1, 50));
	assert_int_equal(see_two(just_opened(3, 400), just_opened(2, 100)), 500);
	assert_int_equal(account_of(300).tally.busy_ns[0], 400 * NS_PER_MS);
	assert_int_equal(see(just_opened(3, 450)), 50);
}

static void sums_outlive_their_clients(void **)
{
	see_two(client(1, 0), client(2, 0));
	assert_int_equal(see_two(client(1, 300), client(2, 200)), 500);
	assert_int_equal(account_of(0).tally.resident_bytes, 2 * CLIENT_BYTES);
	assert_int_equal(see(client(2, 300)), 100);
	assert_true(account_of(100).gone);
	see_all(nullptr, 0);
	see_all(nullptr, 0);
	assert_int_equal(ledger.account_count, 1);
	assert_false(account_of(0).gone);
	assert_int_equal(account_of(0).tally.busy_ns[0], 600 * NS_PER_MS);
	assert_int_equal(account_of(0).tally.resident_bytes, 0);
	assert_int_equal(ledger.device.busy_ns[0], 600 * NS_PER_MS);
}

static void only_the_latest_empty_cgroups_are_kept(void **)
{
	for (uint64_t id = 1; id <= 100; id++) {
		struct drm_client job = client(id, 0);

		snprintf(job.cgroup, sizeof(job.cgroup), "/job%d", job.pid);
		see(job);
	}
	see_all(nullptr, 0);
	ledger_drop_gone(&ledger);
	assert_int_equal(ledger.account_count, 16);
	assert_string_equal(account_of(0).cgroup, "/job8500");
}

static void a_client_that_passes_to_a_child_loses_no_time(void **)
{
	struct drm_client inherited = client(1, 900);

	inherited.pid = 101;
	see(client(1, 200));
	see(client(1, 600));
	assert_int_equal(see(inherited), 300);
	assert_true(account_of(100).gone);
	assert_int_equal(account_of(101).tally.busy_ns[0], 300 * NS_PER_MS);
	assert_true(account_of(101).id > account_of(100).id);
}

static void a_missing_key_is_not_idleness(void **)
{
	see_two(client(1, 100), client(2, NO_KEY));
	assert_int_equal(account_of(100).tally.uncounted, 0);
	assert_int_equal(account_of(200).tally.uncounted, 1);
	assert_int_equal(ledger.device.uncounted, 1);
	assert_int_equal(see_two(client(1, 100), client(2, 5000)), 0);
	assert_int_equal(ledger.device.uncounted, 0);
	look.kernel_counts = false;
	see_all(nullptr, 0);
	assert_true(ledger.device.uncounted & 1);
}

static void amdgpu_leaves_out_an_engine_until_it_is_used(void **)
{
	ledger.absent_means_idle = true;
	see(client(1, NO_KEY));
	assert_int_equal(ledger.device.uncounted, 0);
	assert_int_equal(see(client(1, 250)), 250);
}

static void sums_are_unknown_while_clients_are_hidden(void **)
{
	look.complete = false;
	see(client(1, 100));
	assert_int_equal(account_of(100).tally.uncounted, 0);
	assert_int_equal(account_of(100).tally.resident_bytes, CLIENT_BYTES);
	assert_true(ledger.device.uncounted & account_of(0).tally.uncounted & 1);
	assert_int_equal(ledger.device.resident_bytes, FDINFO_ABSENT);
	assert_int_equal(account_of(0).tally.resident_bytes, FDINFO_ABSENT);
}

static void cycles_stand_in_where_there_is_no_time(void **)
{
	struct drm_client xe = client(1, 0);

	xe.info.engines[0] = (struct fdinfo_engine){ "gpu", 1, FDINFO_ABSENT, 7000, 1'000'000 };
	see(xe);
	xe.info.engines[0].busy_cycles += 4'800'000;
	xe.info.engines[0].elapsed_cycles += 19'200'000;
	assert_int_equal(see(xe), 250);
}

static void a_baseline_charges_nothing_and_renewal_spares_the_device(void **)
{
	see(client(1, 0));
	see(client(1, 400));
	look.baseline = true;
	assert_int_equal(see(client(1, 900)), 0);

	uint64_t old_id = account_of(100).id;
	ledger_renew_accounts(&ledger);
	see(client(1, 1000));
	assert_true(account_of(100).id > old_id);
	assert_int_equal(account_of(100).tally.busy_ns[0], 100 * NS_PER_MS);
	assert_int_equal(ledger.device.busy_ns[0], 500 * NS_PER_MS);
}

#define LEDGER_TEST(test) cmocka_unit_test_setup_teardown(test, begin, end)

int main(void)
{
	const struct CMUnitTest tests[] = {
		LEDGER_TEST(a_step_back_is_held_until_it_catches_up),
		LEDGER_TEST(panthors_time_wraps_at_any_timer_rate),
		LEDGER_TEST(another_large_drop_is_a_new_start),
		LEDGER_TEST(an_old_client_is_not_charged_its_past),
		LEDGER_TEST(a_client_opened_since_the_last_look_is_charged_in_full),
		LEDGER_TEST(sums_outlive_their_clients),
		LEDGER_TEST(only_the_latest_empty_cgroups_are_kept),
		LEDGER_TEST(a_client_that_passes_to_a_child_loses_no_time),
		LEDGER_TEST(a_missing_key_is_not_idleness),
		LEDGER_TEST(amdgpu_leaves_out_an_engine_until_it_is_used),
		LEDGER_TEST(sums_are_unknown_while_clients_are_hidden),
		LEDGER_TEST(cycles_stand_in_where_there_is_no_time),
		LEDGER_TEST(a_baseline_charges_nothing_and_renewal_spares_the_device),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
