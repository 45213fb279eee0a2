/*
 * Reads the sampler's own msm stream and does nothing with it. bare_stream PERIOD_NS PAUSE_US
 * With no pause, it wakes for each record.
 */
#include "drivers/msm/msm.h"
#include "drivers/msm/privileged.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	static const struct source_host host = { .open_node = gpu_open_node,
						 .set_sysprof = msm_set_sysprof,
						 .open_stream = msm_open_stream };
	static char records[1 << 16];
	struct gpu gpus[GPU_MAX];
	struct source source = { .ops = &msm_source, .host = &host, .gpu = gpus };

	if (argc != 3 || !gpu_probe(&host, nullptr, 0, gpus) || source_open(&source) ||
	    msm_source.configure(&source, strtoull(argv[1], nullptr, 10), true)) {
		fprintf(stderr, "bare_stream: cannot start: %s\n", source.problem);
		return EXIT_FAILURE;
	}

	int fd = ((struct msm *)source.state)->stream.fd;
	useconds_t pause_us = (useconds_t)strtoul(argv[2], nullptr, 10);
	fcntl(fd, F_SETFL, 0);
	while (read(fd, records, sizeof(records)) > 0)
		if (pause_us)
			usleep(pause_us);
	return EXIT_FAILURE;
}
