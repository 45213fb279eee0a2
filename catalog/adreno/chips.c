#include "base/array.h"
#include "catalog/adreno.h"

#include <stdio.h>

/* The low byte is a revision, and the upper word a speed bin. */
#define CHIP_MASK 0xffffff00
/* On a8xx, bits 7:4 count the slices that are enabled. */
#define SLICES_OF(chip_id) (((chip_id) >> 4) & 0xf)
#define CORES_PER_SLICE 2

static const struct known_chip {
	uint32_t id;
	char name[sizeof("X1-85")];
	uint8_t cores;
	bool collapses;
} known_chips[] = {
	{ 0x05000500, "505", 1, false },   { 0x05000600, "506", 1, false },
	{ 0x05000800, "508", 1, false },   { 0x05000900, "509", 1, false },
	{ 0x05010000, "510", 2, false },   { 0x05010200, "512", 2, false },
	{ 0x05030000, "530", 4, false },   { 0x05040000, "540", 4, false },
	{ 0x06010000, "610", 1, false },   { 0x06010200, "612", 1, false },
	{ 0x06010500, "615", 1, false },   { 0x06010800, "618", 1, false },
	{ 0x06010900, "619", 1, false },   { 0x06020100, "621", 2, false },
	{ 0x06020300, "623", 2, false },   { 0x06030000, "630", 2, false },
	{ 0x06030500, "635", 2, false },   { 0x06040000, "640", 2, false },
	{ 0x06050000, "650", 3, false },   { 0x06060000, "660", 3, false },
	{ 0x06060300, "663", 3, false },   { 0x06080000, "680", 4, false },
	{ 0x06090000, "690", 8, false },   { 0x07000200, "702", 1, false },
	{ 0x07000400, "704", 1, false },   { 0x07030000, "730", 4, false },
	{ 0x43030c00, "X1-45", 3, false }, { 0x43050a00, "740", 6, false },
	{ 0x43050c00, "X1-85", 6, true },  { 0x43051400, "750", 6, true },
	{ 0x44010000, "810", 1, true },	   { 0x44050a00, "840", 6, true },
	{ 0x44070000, "X2-85", 8, false },
};

static enum adreno_generation generation_of(uint32_t chip_id)
{
	switch (chip_id >> 24) {
	case 0x05:
		return ADRENO_A5XX;
	case 0x06:
		return ADRENO_A6XX;
	case 0x07:
		/* The 702 and its kin have a6xx counters. */
		return chip_id >> 16 == 0x0700 ? ADRENO_A6XX : ADRENO_A7XX;
	case 0x43:
		return ADRENO_A7XX;
	case 0x44:
		return ADRENO_A8XX;
	default:
		return ADRENO_UNKNOWN;
	}
}

struct adreno_chip adreno_identify(uint64_t chip_id)
{
	struct adreno_chip chip = { .id = (uint32_t)chip_id };

	chip.generation = generation_of(chip.id);
	chip.collapses = chip.generation >= ADRENO_A7XX;
	snprintf(chip.model, sizeof(chip.model), "Adreno 0x%08x", chip.id);
	for (size_t i = 0; i < ARRAY_SIZE(known_chips); i++) {
		const struct known_chip *known = &known_chips[i];

		if (known->id != (chip.id & CHIP_MASK))
			continue;
		snprintf(chip.model, sizeof(chip.model), "Adreno %s", known->name);
		chip.collapses = known->collapses;
		chip.cores = known->cores;
		if (chip.generation == ADRENO_A8XX && SLICES_OF(chip.id))
			chip.cores = MIN(chip.cores, CORES_PER_SLICE * SLICES_OF(chip.id));
	}
	return chip;
}
