/* Prints each GPU's driver, device and note as a sampler that may open no node finds them. */
#include "drivers/source.h"
#include "drivers/usage/clients.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static int refuse(const struct gpu *)
{
	return -EACCES;
}

int main(void)
{
	static const struct source_host host = { .open_node = refuse,
						 .scan_clients = drm_clients_scan };
	struct gpu gpus[GPU_MAX];
	size_t count = gpu_probe(&host, nullptr, 0, gpus);

	for (size_t i = 0; i < count; i++) {
		struct source source = { .ops = &usage_source, .host = &host, .gpu = &gpus[i] };

		if (source_open(&source))
			return EXIT_FAILURE;
		printf("%s %s %s\n", gpus[i].driver, gpus[i].device,
		       source.feeds[GPURING_FEED_DEVICE].note);
		source_close(&source);
	}
	return EXIT_SUCCESS;
}
