#include "drivers/usage/ledger.h"

#include "base/array.h"
#include "base/text.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define EVERY_ENGINE UINT32_MAX

/* Each GPU has a ledger on a thread of its own, and no two accounts may share an id. */
static uint64_t new_id(void)
{
	static atomic_ulong last_id;

	return atomic_fetch_add(&last_id, 1) + 1;
}

/* Moves the other accounts. */
static struct account *add_account(struct ledger *ledger)
{
	struct account *accounts =
		array_grow(ledger->accounts, ledger->account_count, sizeof(*accounts));

	if (!accounts)
		return nullptr;
	ledger->accounts = accounts;
	accounts[ledger->account_count] = (struct account){ .id = new_id() };
	return &accounts[ledger->account_count++];
}

static struct account *find_client(const struct ledger *ledger, uint64_t client_id)
{
	for (size_t i = 0; i < ledger->account_count; i++) {
		struct account *account = &ledger->accounts[i];

		if (account->pid && !account->gone && account->client_id == client_id)
			return account;
	}
	return nullptr;
}

/* A client that passes to another process gets a new account, with the same meters. */
static struct account *client_account(struct ledger *ledger, const struct drm_client *client)
{
	struct account *account = find_client(ledger, client->info.client_id);
	struct meter meters[FDINFO_ENGINES_MAX] = {};

	if (account && account->pid == client->pid)
		return account;
	if (account)
		memcpy(meters, account->meters, sizeof(meters));
	account = add_account(ledger);
	if (account) {
		account->pid = client->pid;
		account->client_id = client->info.client_id;
		memcpy(account->meters, meters, sizeof(meters));
	}
	return account;
}

/* A sum over clients is known only if they are all there. */
static void begin_sum(struct tally *tally, const struct look *look)
{
	bool counted = look->complete && (look->kernel_counts || look->client_count);

	tally->uncounted = counted ? 0 : EVERY_ENGINE;
	tally->resident_bytes = tally->total_bytes = look->complete ? 0 : FDINFO_ABSENT;
}

static struct account *cgroup_account(struct ledger *ledger, const struct look *look,
				      const char *cgroup)
{
	for (size_t i = 0; i < ledger->account_count; i++) {
		struct account *account = &ledger->accounts[i];

		if (!account->pid && !account->gone && strcmp(account->cgroup, cgroup) == 0)
			return account;
	}

	struct account *account = add_account(ledger);
	if (account) {
		text_copy(account->cgroup, sizeof(account->cgroup), cgroup);
		begin_sum(&account->tally, look);
	}
	return account;
}

static uint64_t add_bytes(uint64_t left, uint64_t right)
{
	return left == FDINFO_ABSENT || right == FDINFO_ABSENT ? FDINFO_ABSENT : left + right;
}

static void add_tally(struct tally *sum, const struct tally *increase)
{
	for (size_t i = 0; i < FDINFO_ENGINES_MAX; i++)
		sum->busy_ns[i] += increase->busy_ns[i];
	sum->uncounted |= increase->uncounted;
	sum->resident_bytes = add_bytes(sum->resident_bytes, increase->resident_bytes);
	sum->total_bytes = add_bytes(sum->total_bytes, increase->total_bytes);
}

static void clear_levels(struct tally *tally)
{
	tally->uncounted = 0;
	tally->resident_bytes = tally->total_bytes = 0;
}

/* The previous look would have found it, and the kernel gives out its ids in rising order. */
static bool opened_since_last_look(const struct ledger *ledger, const struct drm_client *client)
{
	return client->opened_after_ns >= ledger->look_start_ns &&
	       client->info.client_id > ledger->highest_client_id;
}

static struct tally read_meters(const struct ledger *ledger, const struct look *look,
				const struct drm_client *client, struct meter *meters)
{
	static const struct fdinfo_engine idle = { .capacity = 1 };
	struct tally increase = { .resident_bytes = client->info.resident_bytes,
				  .total_bytes = client->info.total_bytes };
	uint64_t interval_ns = look->end_ns - ledger->look_end_ns;

	for (uint32_t i = 0; i < ledger->layout->engine_count; i++) {
		const struct fdinfo_engine *reading =
			fdinfo_find_engine(&client->info, ledger->layout->engines[i].name);

		if (!meter_can_read(reading))
			reading = ledger->absent_means_idle ? &idle : nullptr;
		if (!reading || look->baseline)
			meters[i].started = false;
		else if (opened_since_last_look(ledger, client))
			meter_start_at_zero(&meters[i], reading, interval_ns);

		if (reading)
			increase.busy_ns[i] = meter_advance(&meters[i], reading, interval_ns);
		if (!reading || (ledger->lacks_baseline && !look->baseline))
			increase.uncounted |= 1U << i;
	}
	return increase;
}

static int charge(struct ledger *ledger, const struct look *look, const struct drm_client *client)
{
	struct account *account = client_account(ledger, client);

	if (!account)
		return -ENOMEM;
	text_copy(account->name, sizeof(account->name), client->name);
	text_copy(account->cgroup, sizeof(account->cgroup), client->cgroup);
	account->seen_at_look = ledger->look_count;

	struct tally increase = read_meters(ledger, look, client, account->meters);
	clear_levels(&account->tally);
	add_tally(&account->tally, &increase);
	add_tally(&ledger->device, &increase);
	if (!client->cgroup[0])
		return 0;

	account = cgroup_account(ledger, look, client->cgroup);
	if (!account)
		return -ENOMEM;
	account->seen_at_look = ledger->look_count;
	add_tally(&account->tally, &increase);
	return 0;
}

/* Ends those of clients that have left, and of the cgroups that have been empty for longest. */
static void end_accounts(struct ledger *ledger)
{
	struct account *emptiest = nullptr;
	size_t empty_count = 0;

	for (size_t i = 0; i < ledger->account_count; i++) {
		struct account *account = &ledger->accounts[i];

		if (account->gone || account->seen_at_look == ledger->look_count)
			continue;
		if (account->pid) {
			account->gone = true;
			account->tally.resident_bytes = account->tally.total_bytes = 0;
			continue;
		}
		empty_count++;
		if (!emptiest || account->seen_at_look < emptiest->seen_at_look)
			emptiest = account;
	}
	if (empty_count > LEDGER_EMPTY_CGROUPS_MAX) {
		emptiest->gone = true;
		end_accounts(ledger);
	}
}

int ledger_update(struct ledger *ledger, const struct look *look)
{
	uint64_t highest_client_id = ledger->highest_client_id;

	ledger->look_count++;
	begin_sum(&ledger->device, look);
	for (size_t i = 0; i < ledger->account_count; i++)
		if (!ledger->accounts[i].pid)
			begin_sum(&ledger->accounts[i].tally, look);
	for (size_t i = 0; i < look->client_count; i++) {
		int error = charge(ledger, look, &look->clients[i]);

		if (error)
			return error;
		highest_client_id = MAX(highest_client_id, look->clients[i].info.client_id);
	}
	end_accounts(ledger);
	ledger->highest_client_id = highest_client_id;
	ledger->lacks_baseline = false;
	ledger->look_start_ns = look->start_ns;
	ledger->look_end_ns = look->end_ns;
	return 0;
}

void ledger_sleep(struct ledger *ledger, uint64_t now_ns, bool baseline)
{
	ledger->device.resident_bytes = ledger->device.total_bytes = FDINFO_ABSENT;
	for (size_t i = 0; i < ledger->account_count; i++) {
		struct account *account = &ledger->accounts[i];

		account->tally.resident_bytes = account->tally.total_bytes = FDINFO_ABSENT;
		for (size_t engine = 0; engine < FDINFO_ENGINES_MAX; engine++) {
			meter_sleep(&account->meters[engine]);
			account->meters[engine].started &= !baseline;
		}
	}
	ledger->lacks_baseline |= baseline;
	ledger->look_end_ns = now_ns;
}

void ledger_drop_gone(struct ledger *ledger)
{
	size_t kept = 0;

	for (size_t i = 0; i < ledger->account_count; i++)
		if (!ledger->accounts[i].gone)
			ledger->accounts[kept++] = ledger->accounts[i];
	ledger->account_count = kept;
}

void ledger_renew_accounts(struct ledger *ledger)
{
	for (size_t i = 0; i < ledger->account_count; i++) {
		struct account *account = &ledger->accounts[i];

		account->id = new_id();
		account->gone |= account->seen_at_look != ledger->look_count;
		memset(account->tally.busy_ns, 0, sizeof(account->tally.busy_ns));
		account->tally.shown_uncounted = 0;
	}
	ledger_drop_gone(ledger);
}

void ledger_free(struct ledger *ledger)
{
	free(ledger->accounts);
}
