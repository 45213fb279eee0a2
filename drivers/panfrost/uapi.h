/* The part of panfrost's kernel interface that gpuring uses; Debian 12 ships no header for it. */
#pragma once

#include <linux/ioctl.h>
#include <stdint.h>

enum panfrost_param {
	PANFROST_PARAM_PRODUCT_ID = 0,
	PANFROST_PARAM_SHADER_PRESENT = 2,
	PANFROST_PARAM_L2_PRESENT = 4,
	PANFROST_PARAM_L2_FEATURES = 8,
	PANFROST_PARAM_MEM_FEATURES = 11,
};

struct panfrost_get_param {
	uint32_t param;
	uint32_t pad;
	uint64_t value;
};

struct panfrost_enable {
	uint32_t enable;
	uint32_t counter_set;
};

/* There is no length: the kernel writes as much as the GPU's layout has. */
struct panfrost_dump {
	uint64_t buffer;
};

#define PANFROST_GET_PARAM _IOWR('d', 0x44, struct panfrost_get_param)
#define PANFROST_ENABLE _IOW('d', 0x46, struct panfrost_enable)
#define PANFROST_DUMP _IOW('d', 0x47, struct panfrost_dump)

static_assert(PANFROST_GET_PARAM == 0xc0106444);
static_assert(PANFROST_ENABLE == 0x40086446);
static_assert(PANFROST_DUMP == 0x40086447);
