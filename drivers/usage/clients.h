/* The walk of /proc that finds a GPU's clients. It runs in the privileged part of the sampler. */
#pragma once

#include "drivers/probe.h"
#include "drivers/usage/fdinfo.h"

#define DRM_CLIENTS_MAX 256
#define DRM_CLIENT_NAME_BYTES 20
#define DRM_CLIENT_CGROUP_BYTES 208
/* The pid of a last entry that stands for clients that could not be seen, or did not fit. */
#define DRM_CLIENTS_UNSEEN 0

/* Plain bytes with no pointer: it crosses a socket. The texts are terminated, and untrusted. */
struct drm_client {
	int32_t pid;
	char name[DRM_CLIENT_NAME_BYTES];
	char cgroup[DRM_CLIENT_CGROUP_BYTES];
	uint64_t opened_after_ns; /* the last look that would have found it, or 0 */
	struct fdinfo info;
};

/*
 * Returns the number of entries, or a negative errno. The sampler's own files are left out. A
 * client that several processes share comes once, under the lowest pid that is not a seat manager.
 */
int drm_clients_scan(const struct gpu *gpu, struct drm_client *clients, size_t capacity);
