#include "catalog/mali/models.h"

#include "base/array.h"

/* From Bifrost on, the middle digits of a product id are revisions. */
#define ARCHITECTURE_MASK 0xf000
#define PRODUCT_MASK 0xf00f

#define MODEL(model) { "Mali-" #model, ((model) & (T6XX | T720)) != 0, model }

static const struct {
	struct mali_model model;
	uint16_t product_ids[2];
} models[] = {
	{ MODEL(T600), { 0x600 } }, { MODEL(T620), { 0x620 } }, { MODEL(T720), { 0x720 } },
	{ MODEL(T760), { 0x750 } }, { MODEL(T820), { 0x820 } }, { MODEL(T830), { 0x830 } },
	{ MODEL(T860), { 0x860 } }, { MODEL(T880), { 0x880 } }, { MODEL(G71), { 0x6000 } },
	{ MODEL(G72), { 0x6001 } }, { MODEL(G51), { 0x7000 } }, { MODEL(G76), { 0x7001 } },
	{ MODEL(G52), { 0x7002 } }, { MODEL(G31), { 0x7003 } }, { MODEL(G57), { 0x9001, 0x9003 } },
	{ MODEL(G77), { 0x9000 } }, { MODEL(G68), { 0x9004 } }, { MODEL(G78), { 0x9002, 0x9005 } },
};

const struct mali_model *mali_find_model(uint32_t product_id)
{
	uint32_t key = product_id & ARCHITECTURE_MASK ? product_id & PRODUCT_MASK : product_id;

	for (size_t i = 0; key && i < ARRAY_SIZE(models); i++)
		if (models[i].product_ids[0] == key || models[i].product_ids[1] == key)
			return &models[i].model;
	return nullptr;
}

const struct mali_model *mali_get_model(size_t position)
{
	return position < ARRAY_SIZE(models) ? &models[position].model : nullptr;
}
