/* The walk of /proc that finds a GPU's clients. It runs in the privileged part of the sampler. */
#pragma once

#include "drivers/probe.h"

#define DRM_CLIENTS_MAX 256

/* Plain bytes with no pointer: it crosses a socket. */
struct drm_client {
	uint64_t id;
	int32_t pid;
};

/* Returns the number of clients, or a negative errno. The sampler's own files are left out. */
int drm_clients_scan(const struct gpu *gpu, struct drm_client *clients, size_t capacity);
