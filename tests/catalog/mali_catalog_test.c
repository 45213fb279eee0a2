#include "catalog/mali.h"
#include "tests/catalog/checks.h"

#define DUMP_WORDS (MALI_BLOCK_COUNT * MALI_BLOCK_WORDS)
#define PPS_ID_LIMIT 256

static bool counter_at(const struct mali_model *model, uint32_t place, struct mali_counter *counter)
{
	return mali_get_counter(model, place / MALI_BLOCK_WORDS, place % MALI_BLOCK_WORDS, counter);
}

static bool find(const struct mali_model *model, const char *symbol, struct mali_counter *counter)
{
	for (uint32_t place = 0; place < DUMP_WORDS; place++)
		if (counter_at(model, place, counter) && strcmp(counter->about.symbol, symbol) == 0)
			return true;
	return false;
}

static void product_ids_name_their_models(void **)
{
	static const struct {
		const char *name;
		uint32_t id;
		bool v4_layout;
	} cases[] = {
		{ "Mali-T600", 0x600, true },  { "Mali-T720", 0x720, true },
		{ "Mali-T760", 0x750, false }, { "Mali-T860", 0x860, false },
		{ "Mali-G72", 0x6221, false }, { "Mali-G31", 0x7093, false },
		{ "Mali-G52", 0x7212, false }, { "Mali-G52", 0x7402, false },
		{ "Mali-G57", 0x9091, false }, { "Mali-G57", 0x9093, false },
		{ "Mali-G78", 0x9202, false }, { "Mali-G78", 0x9005, false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_string_equal(mali_find_model(cases[i].id)->name, cases[i].name);
		assert_int_equal(mali_find_model(cases[i].id)->v4_layout, cases[i].v4_layout);
	}
	assert_null(mali_find_model(0));
	assert_null(mali_find_model(0x861));
	assert_null(mali_find_model(0xa867));
}

static void counters_have_arms_places_and_pps_producers_ids(void **)
{
	static const struct {
		const char *symbol;
		uint32_t product_id;
		enum mali_block block;
		uint32_t word, id;
	} cases[] = {
		{ "BEATS_WR_LSC_OTHER", 0x7093, MALI_BLOCK_CORE, 63, 140 },
		{ "BEATS_WR_LSC_WB", 0x7093, MALI_BLOCK_CORE, 61, 142 },
		{ "GPU_ACTIVE", 0x7212, MALI_BLOCK_JOB_MANAGER, 6, 0 },
		{ "L2_EXT_READ_BEATS", 0x7212, MALI_BLOCK_L2, 32, 64 },
		{ "BEATS_WR_LSC_WB", 0x7212, MALI_BLOCK_CORE, 61, 142 },
		{ "EXEC_INSTR_FMA", 0x9093, MALI_BLOCK_CORE, 27, 108 },
		{ "TEX_INSTR", 0x6221, MALI_BLOCK_CORE, 35, 114 },
		{ "GPU_ACTIVE", 0x720, MALI_BLOCK_JOB_MANAGER, 4, 0 },
		{ "FRAG_ACTIVE", 0x720, MALI_BLOCK_CORE, 4, 31 },
		{ "TILER_ACTIVE", 0x820, MALI_BLOCK_TILER, 22, 11 },
		{ "L2_EXT_R_BUF_FULL_2", 0x860, MALI_BLOCK_L2, 60, 38 },
		{ "FRAG_FPK_ACTIVE", 0x860, MALI_BLOCK_CORE, 11, 47 },
	};
	struct mali_counter counter;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_true(find(mali_find_model(cases[i].product_id), cases[i].symbol, &counter));
		assert_int_equal(counter.block, cases[i].block);
		assert_int_equal(counter.word, cases[i].word);
		assert_int_equal(counter.id, cases[i].id);
	}
}

static int resolve(void *model, const char *name)
{
	static const char *const others[] = { "DT",	 "CORES",	 "SLICES", "BUS_BYTES",
					      "BUSY_NS", "CLOCK_CYCLES", nullptr };
	struct mali_counter counter;

	return find(model, name, &counter) ? 0 : resolve_among(others, name);
}

static void check_model(const struct mali_model *model, uint32_t pps_id_count)
{
	bool taken[ID_LIMIT] = { false };
	unsigned groups = 0;
	struct mali_counter counter;
	struct catalog_metric metric;

	for (uint32_t place = 0; place < DUMP_WORDS; place++) {
		if (!counter_at(model, place, &counter))
			continue;
		check_counter(&counter.about);
		claim_id(taken, counter.id);
	}
	for (uint32_t id = 0; id < PPS_ID_LIMIT; id++)
		assert_int_equal(taken[id], id < pps_id_count);
	for (size_t i = 0; mali_get_metric(model, i, &metric); i++) {
		check_metric(&metric, resolve, (void *)model);
		claim_id(taken, metric.id);
		groups |= group_bit(metric.group);
	}
	assert_int_equal(groups, ALL_REQUIRED_GROUPS);
}

static void every_model_is_whole(void **)
{
	/* How many counters pps-producer 25.0.7 has on each model. */
	static const uint32_t pps_id_counts[] = { 0,   0,   61,	 76,  68,  68,	76,  76,  143,
						  143, 143, 145, 145, 143, 145, 145, 145, 145 };

	for (size_t i = 0; i < ARRAY_SIZE(pps_id_counts); i++)
		check_model(mali_get_model(i), pps_id_counts[i]);
	assert_null(mali_get_model(ARRAY_SIZE(pps_id_counts)));
}

static void doubtful_meanings_are_marked(void **)
{
	struct mali_counter counter;

	assert_true(find(mali_find_model(0x7212), "GPU_ACTIVE", &counter));
	assert_false(counter.unconfirmed);
	assert_true(find(mali_find_model(0x600), "GPU_ACTIVE", &counter));
	assert_true(counter.unconfirmed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(product_ids_name_their_models),
		cmocka_unit_test(counters_have_arms_places_and_pps_producers_ids),
		cmocka_unit_test(every_model_is_whole),
		cmocka_unit_test(doubtful_meanings_are_marked),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
