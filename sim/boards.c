/* Mali ids and features come from public boot logs. Addresses and clock steps are only typical. */
#include "sim/boards.h"

#include "base/array.h"

#include <string.h>

#define MHZ(count) ((count) * HZ_PER_MHZ)
#define MALI(id, shaders, l2s, memory, cache)                                                      \
	.product_id = (id), .shader_present = (shaders), .l2_present = (l2s),                      \
	.mem_features = (memory), .l2_features = (cache)
#define ADRENO(chip, number, gmem_kib)                                                             \
	.chip_id = (chip), .gpu_id = (number), .gmem_bytes = (gmem_kib) * 1024

/* clang-format off */
static const struct board_entry boards[] = {
	{ "h6", "Mali-T720, 2 cores",
	  { SIM_PANFROST, LINUX(6, 12), "soc/1800000.gpu", "arm,mali-t720",
	    "display-engine", "sun4i-drm", "gpu-thermal",
	    .clock_steps_hz = { MHZ(216), MHZ(336), MHZ(456), MHZ(576), MHZ(756) },
	    MALI(0x720, 0x3, 0x1, 0x1, 0x07110206) } },
	{ "exynos5433", "Mali-T760, 6 cores with a hole",
	  { SIM_PANFROST, LINUX(6, 12), "soc@0/14ac0000.gpu", "arm,mali-t760",
	    "", "", "g3d-thermal",
	    .clock_steps_hz = { MHZ(160), MHZ(350), MHZ(500), MHZ(600), MHZ(700) },
	    MALI(0x750, 0x77, 0x1, 0x1, 0x07120206) } },
	{ "rk3399", "Mali-T860, 4 cores",
	  { SIM_PANFROST, LINUX(6, 12), "ff9a0000.gpu", "arm,mali-t860",
	    "display-subsystem", "rockchip-drm", "gpu-thermal",
	    .clock_steps_hz = { MHZ(200), MHZ(297), MHZ(400), MHZ(500), MHZ(600), MHZ(800) },
	    MALI(0x860, 0xf, 0x1, 0x1, 0x07120206) } },
	{ "mt8183", "Mali-G72, 3 cores",
	  { SIM_PANFROST, LINUX(6, 12), "soc/13040000.gpu", "arm,mali-bifrost",
	    "mediatek-drm.1.auto", "mediatek", "gpu-thermal",
	    .clock_steps_hz = { MHZ(300), MHZ(420), MHZ(580), MHZ(698), MHZ(800) },
	    MALI(0x6221, 0x7, 0x1, 0x1, 0x07120206) } },
	{ "h616", "Mali-G31, 1 core",
	  { SIM_PANFROST, LINUX(6, 12), "soc/1800000.gpu", "arm,mali-bifrost",
	    "display-engine", "sun4i-drm", "gpu-thermal",
	    .clock_steps_hz = { MHZ(250), MHZ(375), MHZ(432), MHZ(600) },
	    MALI(0x7093, 0x1, 0x1, 0x1, 0x07100206) } },
	{ "g12a", "Mali-G31, 1 core, cooled by the memory zone",
	  { SIM_PANFROST, LINUX(6, 12), "soc/ffe40000.gpu", "arm,mali-bifrost",
	    "soc/ff900000.vpu", "meson", "ddr-thermal",
	    .clock_steps_hz = { MHZ(125), MHZ(250), MHZ(400), MHZ(500), MHZ(667), MHZ(800) },
	    MALI(0x7093, 0x1, 0x1, 0x1, 0x07100206) } },
	{ "exynos850", "Mali-G52, 1 core",
	  { SIM_PANFROST, LINUX(6, 12), "soc@0/11400000.gpu", "arm,mali-bifrost",
	    "", "", "gpu-thermal",
	    .clock_steps_hz = { MHZ(377), MHZ(598), MHZ(754), MHZ(1001) },
	    MALI(0x7212, 0x1, 0x1, 0x1, 0x07100206) } },
	{ "rk3568", "Mali-G52, 1 core",
	  { SIM_PANFROST, LINUX(6, 12), "fde60000.gpu", "arm,mali-bifrost",
	    "display-subsystem", "rockchip-drm", "gpu-thermal",
	    .clock_steps_hz = { MHZ(200), MHZ(300), MHZ(400), MHZ(600), MHZ(700), MHZ(800) },
	    MALI(0x7402, 0x1, 0x1, 0x1, 0x07110206) } },
	{ "mt8370", "Mali-G57, 2 cores, 32-byte bus",
	  { SIM_PANFROST, LINUX(6, 12), "soc/13000000.gpu", "arm,mali-valhall-jm",
	    "mediatek-drm.1.auto", "mediatek", "gpu-thermal",
	    .clock_steps_hz = { MHZ(390), MHZ(556), MHZ(720), MHZ(880), MHZ(950) },
	    MALI(0x9093, 0x5, 0x1, 0x1, 0x08130206) } },
	{ "mt8192", "Mali-G57, 5 cores, 2 cache slices",
	  { SIM_PANFROST, LINUX(6, 12), "soc/13000000.gpu", "arm,mali-valhall-jm",
	    "mediatek-drm.1.auto", "mediatek", "gpu-thermal",
	    .clock_steps_hz = { MHZ(358), MHZ(523), MHZ(688), MHZ(835), MHZ(950) },
	    MALI(0x9093, 0x50045, 0x1, 0x101, 0x07130206) } },
	{ "mt8395", "Mali-G57, 5 cores, 4 cache slices",
	  { SIM_PANFROST, LINUX(6, 12), "soc/13000000.gpu", "arm,mali-valhall-jm",
	    "mediatek-drm.1.auto", "mediatek", "gpu-thermal",
	    .clock_steps_hz = { MHZ(390), MHZ(515), MHZ(640), MHZ(760), MHZ(880) },
	    MALI(0x9093, 0x50045, 0x1, 0x301, 0x07120206) } },
	{ "gs101", "Mali-G78, 20 cores, 4 cache slices",
	  { SIM_PANFROST, LINUX(6, 12), "soc@0/1c500000.gpu", "arm,mali-valhall-jm",
	    "", "", "g3d-thermal",
	    .clock_steps_hz = { MHZ(151), MHZ(302), MHZ(471), MHZ(701), MHZ(848) },
	    MALI(0x9202, 0x779fff, 0x1, 0x301, 0x08130206) } },
	{ "t620", "Mali-T620, two core groups",
	  { SIM_PANFROST, LINUX(6, 12), "soc/11800000.gpu", "arm,mali-t628",
	    "", "", "gpu-thermal",
	    .clock_steps_hz = { MHZ(177), MHZ(350), MHZ(480), MHZ(543), MHZ(600) },
	    MALI(0x620, 0x3f, 0x11, 0x1, 0x07110206) } },
	{ "mali-unknown", "a Mali whose product id is in no table",
	  { SIM_PANFROST, LINUX(6, 12), "7fff0000.gpu", "arm,mali-bifrost",
	    "", "", "gpu-thermal",
	    .clock_steps_hz = { MHZ(200), MHZ(400), MHZ(600), MHZ(800) },
	    MALI(0x700f, 0x3, 0x1, 0x1, 0x07110206) } },
	{ "msm8996", "Adreno 530",
	  { SIM_MSM, LINUX(6, 12), "soc@0/b00000.gpu", "qcom,adreno",
	    "soc@0/901000.display-controller", "msm_mdp", "gpu-top-thermal",
	    .clock_steps_hz = { MHZ(133), MHZ(315), MHZ(510), MHZ(560), MHZ(624) },
	    ADRENO(0x05030004, 530, 1024) } },
	{ "sdm845", "Adreno 630",
	  { SIM_MSM, LINUX(6, 12), "soc@0/5000000.gpu", "qcom,adreno",
	    "soc@0/ae01000.display-controller", "msm_dpu", "gpu-top-thermal",
	    .clock_steps_hz = { MHZ(257), MHZ(414), MHZ(596), MHZ(675), MHZ(710) },
	    ADRENO(0x06030002, 630, 1024) } },
	{ "sm8350", "Adreno 660",
	  { SIM_MSM, LINUX(7, 2), "soc@0/3d00000.gpu", "qcom,adreno",
	    "soc@0/ae01000.display-controller", "msm_dpu", "gpuss0-thermal",
	    .clock_steps_hz = { MHZ(315), MHZ(491), MHZ(676), MHZ(778), MHZ(840) },
	    ADRENO(0x06060001, 660, 1536) } },
	{ "sc8280xp", "Adreno 690",
	  { SIM_MSM, LINUX(6, 12), "soc@0/3d00000.gpu", "qcom,adreno",
	    "soc@0/ae01000.display-controller", "msm_dpu", "gpuss0-thermal",
	    .clock_steps_hz = { MHZ(270), MHZ(410), MHZ(547), MHZ(640), MHZ(690) },
	    ADRENO(0xffff06090000, 0, 4096) } },
	{ "sm8550", "Adreno 740",
	  { SIM_MSM, LINUX(7, 2), "soc@0/3d00000.gpu", "qcom,adreno",
	    "soc@0/ae01000.display-controller", "msm_dpu", "gpuss0-thermal",
	    .clock_steps_hz = { MHZ(220), MHZ(348), MHZ(550), MHZ(615), MHZ(680) },
	    ADRENO(0xffff43050a01, 0, 3072) } },
	{ "x1e80100", "Adreno X1-85",
	  { SIM_MSM, LINUX(6, 12), "soc@0/3d00000.gpu", "qcom,adreno",
	    "soc@0/ae01000.display-controller", "msm_dpu", "gpuss0-thermal",
	    .clock_steps_hz = { MHZ(300), MHZ(550), MHZ(800), MHZ(1000), MHZ(1100) },
	    ADRENO(0xffff43050c01, 0, 3072) } },
	{ "sm8850", "Adreno 840",
	  { SIM_MSM, LINUX(7, 2), "soc@0/3d00000.gpu", "qcom,adreno",
	    "soc@0/ae01000.display-controller", "msm_dpu", "gpuss0-thermal",
	    .clock_steps_hz = { MHZ(222), MHZ(539), MHZ(826), MHZ(1050), MHZ(1200) },
	    ADRENO(0xffff44050a31, 0, 18432) } },
	{ "rk3588", "Mali-G610 under panthor: no counters",
	  { SIM_PANTHOR, LINUX(7, 2), "fb000000.gpu", "arm,mali-valhall-csf",
	    "display-subsystem", "rockchip-drm", "gpu-thermal",
	    .clock_steps_hz = { MHZ(300), MHZ(500), MHZ(700), MHZ(900), MHZ(1000) } } },
	{ "bcm2711", "Raspberry Pi 4 under v3d: no counters",
	  { SIM_V3D, LINUX(6, 12), "v3dbus/fec00000.v3d", "brcm,2711-v3d",
	    "gpu", "vc4", "cpu-thermal",
	    .clock_steps_hz = { MHZ(500) }, .no_devfreq = true } },
	{ "a64", "Mali-400 under lima: no counters, no per-process use",
	  { SIM_LIMA, LINUX(6, 12), "soc/1c40000.gpu", "arm,mali-400",
	    "display-engine", "sun4i-drm", "gpu0-thermal",
	    .clock_steps_hz = { MHZ(120), MHZ(312), MHZ(432) } } },
	{ "kbase", "a Mali under Arm's own driver",
	  { SIM_KBASE, LINUX(6, 1), "fb000000.gpu-mali", "arm,mali-bifrost",
	    "display-subsystem", "rockchip-drm", "gpu-thermal",
	    .clock_steps_hz = { MHZ(300), MHZ(500), MHZ(700), MHZ(900), MHZ(1000) } } },
	{ "kgsl", "an Adreno under Qualcomm's own driver",
	  { SIM_KGSL, LINUX(6, 1), "soc/3d00000.qcom,kgsl-3d0", "qcom,kgsl-3d0",
	    "soc/ae00000.qcom,mdss_mdp", "msm_drm", "gpuss-0",
	    .clock_steps_hz = { MHZ(220), MHZ(348), MHZ(550), MHZ(615), MHZ(680) } } },
};
/* clang-format on */

const struct board_entry *boards_get(size_t position)
{
	return position < ARRAY_SIZE(boards) ? &boards[position] : nullptr;
}

const struct board_entry *boards_find(const char *name, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(boards); i++)
		if (strlen(boards[i].name) == length && strncmp(boards[i].name, name, length) == 0)
			return &boards[i];
	return nullptr;
}
