#include "catalog/adreno.h"
#include "tests/catalog/checks.h"

static void chip_ids_name_their_models(void **)
{
	static const struct {
		uint64_t id;
		const char *model;
		enum adreno_generation generation;
		uint32_t cores;
	} cases[] = {
		{ 0x05030004, "Adreno 530", ADRENO_A5XX, 4 },
		{ 0x06030500, "Adreno 635", ADRENO_A6XX, 2 },
		{ 0x00be06030500, "Adreno 635", ADRENO_A6XX, 2 },
		{ 0xffff07000200, "Adreno 702", ADRENO_A6XX, 1 },
		{ 0x07030001, "Adreno 730", ADRENO_A7XX, 4 },
		{ 0xffff43050c01, "Adreno X1-85", ADRENO_A7XX, 6 },
		{ 0x44050a31, "Adreno 840", ADRENO_A8XX, 6 },
		{ 0x44050a21, "Adreno 840", ADRENO_A8XX, 4 },
		{ 0xffff06070000, "Adreno 0x06070000", ADRENO_A6XX, 0 },
		{ 0x04030002, "Adreno 0x04030002", ADRENO_UNKNOWN, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct adreno_chip chip = adreno_identify(cases[i].id);

		assert_string_equal(chip.model, cases[i].model);
		assert_int_equal(chip.generation, cases[i].generation);
		assert_int_equal(chip.cores, cases[i].cores);
	}
	assert_null(adreno_get_group(ADRENO_UNKNOWN, 0));
}

static void names_give_the_kernels_selectors(void **)
{
	static const struct {
		enum adreno_generation generation;
		uint32_t selector;
		const char *name, *group;
	} cases[] = {
		{ ADRENO_A5XX, 33, "PERF_TESS_BUSY_CYCLES", "PC" },
		{ ADRENO_A6XX, 0, "PERF_CP_ALWAYS_COUNT", "CP" },
		{ ADRENO_A6XX, 52, "SP.PERF_SP_ICL1_MISSES", "SP" },
		{ ADRENO_A7XX, 52, "PERF_SP_ICL1_MISSES", "SP" },
		{ ADRENO_A7XX, 52, "BV_SP.PERF_SP_ICL1_MISSES", "BV_SP" },
		{ ADRENO_A8XX, 1, "PERF_CP_ALWAYS_COUNT", "CP" },
		{ ADRENO_A8XX, 202, "PERF_CCHE_ATOMIC_PACKING_BEAT_SP_TOTAL", "UCHE" },
	};
	static const char *const wrong[] = { "",
					     "PERF_",
					     "PERF_-",
					     "PERF_SP_ICL1",
					     "SP.",
					     "TP.PERF_SP_ICL1_MISSES",
					     "PERF_CP_ALWAYS_COUNT CP_BUSY_GFX_CORE_IDLE" };
	struct adreno_countable found;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_true(adreno_find_countable(cases[i].generation, cases[i].name, &found));
		assert_string_equal(adreno_get_group(cases[i].generation, found.group)->name,
				    cases[i].group);
		assert_int_equal(found.selector, cases[i].selector);
	}
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		assert_false(adreno_find_countable(ADRENO_A7XX, wrong[i], &found));
}

static void check_group(enum adreno_generation generation, uint32_t group)
{
	struct adreno_countable listed, found;

	assert_in_range(group, 0, ADRENO_MAX_GROUPS - 1);
	assert_in_range(adreno_get_group(generation, group)->slot_count, 1, ADRENO_MAX_SLOTS);
	for (uint32_t selector = 0; selector < ADRENO_SELECTORS; selector++) {
		if (!adreno_get_countable(generation, group, selector, &listed))
			continue;
		/* Readers pass on no other name. */
		assert_int_equal(strspn(listed.name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."),
				 strlen(listed.name));
		assert_true(adreno_find_countable(generation, listed.name, &found));
		assert_int_equal(found.group, group);
		assert_int_equal(found.selector, selector);
	}
}

static void every_countable_is_found_by_its_name(void **)
{
	for (enum adreno_generation each = ADRENO_A5XX; each <= ADRENO_A8XX; each++)
		for (uint32_t group = 0; adreno_get_group(each, group); group++)
			check_group(each, group);
}

struct inputs {
	enum adreno_generation generation;
	bool ids[ID_LIMIT];
	bool seen[ADRENO_MAX_GROUPS][ADRENO_SELECTORS];
	uint32_t slots[ADRENO_MAX_GROUPS];
};

static int take_slot(void *context, const char *name)
{
	static const char *const others[] = { "DT", "CORES", "TOP_CLOCK_HZ", "BUSY_NS", nullptr };
	struct inputs *inputs = context;
	struct adreno_countable countable;
	struct catalog_counter about;
	uint32_t id;

	if (!adreno_find_countable(inputs->generation, name, &countable))
		return resolve_among(others, name);
	if (inputs->seen[countable.group][countable.selector])
		return 0;
	inputs->seen[countable.group][countable.selector] = true;
	assert_true(adreno_describe(name, &about, &id));
	check_counter(&about);
	claim_id(inputs->ids, id);

	const struct adreno_group *group = adreno_get_group(inputs->generation, countable.group);
	assert_in_range(++inputs->slots[countable.group], 1,
			group->slot_count - group->reserved_slots);
	return 0;
}

static void all_metrics_fit_at_once(void **)
{
	static const size_t metric_counts[] = {
		[ADRENO_A5XX] = 38, [ADRENO_A6XX] = 44, [ADRENO_A7XX] = 44, [ADRENO_A8XX] = 44
	};

	for (enum adreno_generation each = ADRENO_A5XX; each <= ADRENO_A8XX; each++) {
		struct inputs inputs = { .generation = each };
		struct catalog_metric metric;
		unsigned groups = 0;
		size_t count = 0;

		assert_int_equal(take_slot(&inputs, adreno_busy_countable(each)), 0);
		while (adreno_get_metric(each, count, &metric)) {
			check_metric(&metric, take_slot, &inputs);
			claim_id(inputs.ids, metric.id);
			groups |= group_bit(metric.group);
			count++;
		}
		assert_int_equal(count, metric_counts[each]);
		assert_int_equal(groups, ALL_REQUIRED_GROUPS);
	}
}

static uint32_t id_of(enum adreno_generation generation, const char *name)
{
	struct catalog_metric metric;

	for (size_t i = 0; adreno_get_metric(generation, i, &metric); i++)
		if (strcmp(metric.name, name) == 0)
			return metric.id;
	return UINT32_MAX;
}

static void metrics_keep_pps_producers_ids(void **)
{
	assert_int_equal(id_of(ADRENO_A6XX, "gpu_clock"), 0);
	assert_int_equal(id_of(ADRENO_A6XX, "preempt_rate"), 43);
	assert_int_equal(id_of(ADRENO_A7XX, "gpu_clock"), 12);
	assert_int_equal(id_of(ADRENO_A7XX, "vertex_stall"), 63);
	/* On a6xx pps-producer divides this one by the top clock, and so means something else. */
	assert_in_range(id_of(ADRENO_A6XX, "vertex_stall"), 1000, 1899);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(chip_ids_name_their_models),
		cmocka_unit_test(names_give_the_kernels_selectors),
		cmocka_unit_test(every_countable_is_found_by_its_name),
		cmocka_unit_test(all_metrics_fit_at_once),
		cmocka_unit_test(metrics_keep_pps_producers_ids),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
