/* Finds the GPUs. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define GPU_MAX 8
#define GPU_NO_NODE (-1)
#define GPU_NODE_MAJOR 226

struct source_host;

struct gpu {
	char driver[32];
	char model[48];
	char device[64];      /* the last part of `sysfs` */
	char sysfs[256];      /* the GPU's own folder, not its display controller's */
	int32_t render_minor; /* or GPU_NO_NODE, as under a vendor's driver */
	int32_t card_minor;
	bool simulated;
};

/*
 * Fills `gpus` with the GPUs present, in a stable order, and returns their number. Those among
 * `known` are copied and not opened again, because closing a node can wake the GPU.
 */
size_t gpu_probe(const struct source_host *host, const struct gpu *known, size_t known_count,
		 struct gpu gpus[GPU_MAX]);

/* Opens the render node with the caller's own rights. */
int gpu_open_node(const struct gpu *gpu);
