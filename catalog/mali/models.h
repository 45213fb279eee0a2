/* Sets of Mali models, by which the tables share their rows. */
#pragma once

#include "catalog/mali.h"

enum mali_models {
	T600 = 1 << 0,
	T620 = 1 << 1,
	T720 = 1 << 2,
	T760 = 1 << 3,
	T820 = 1 << 4,
	T830 = 1 << 5,
	T860 = 1 << 6,
	T880 = 1 << 7,
	G71 = 1 << 8,
	G72 = 1 << 9,
	G51 = 1 << 10,
	G76 = 1 << 11,
	G52 = 1 << 12,
	G31 = 1 << 13,
	G57 = 1 << 14,
	G77 = 1 << 15,
	G68 = 1 << 16,
	G78 = 1 << 17,

	T6XX = T600 | T620,
	MIDGARD_V5 = T760 | T820 | T830 | T860 | T880,
	MIDGARD_BUT_T720 = T6XX | MIDGARD_V5,
	MIDGARD = MIDGARD_BUT_T720 | T720,
	SMALL_TILER = T720 | T820 | T830,
	FULL_TILER = MIDGARD & ~SMALL_TILER,
	EARLY_BIFROST = G71 | G72,
	LATE_BIFROST = G51 | G76 | G52 | G31,
	BIFROST = EARLY_BIFROST | LATE_BIFROST,
	VALHALL = G57 | G77 | G68 | G78,
	SINCE_BIFROST = BIFROST | VALHALL,
	ALL = MIDGARD | SINCE_BIFROST,
};
