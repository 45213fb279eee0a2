/* A heads-up display: cc hud.c $(pkg-config --cflags --libs gpuring) && ./a.out [LINES] */
#include <gpuring.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

/* NOLINTBEGIN(modernize-use-nullptr): a board's own compiler may predate C23 */
int main(int argc, char **argv)
{
	struct gpuring_list *list;
	struct gpuring_reader *reader = NULL;
	long lines = argc > 1 ? strtol(argv[1], NULL, 10) : -1;

	if (gpuring_list_open(NULL, 2000, &list) < 1 ||
	    gpuring_reader_open(gpuring_list_get_gpu(list, 0), GPURING_FEED_COUNTERS, &reader) ||
	    gpuring_reader_add(reader, "gpu_busy") < 0) {
		fputs("hud: no GPU counters; 'gpuring doctor' says why\n", stderr);
		gpuring_reader_close(reader);
		gpuring_list_close(list);
		return EXIT_FAILURE;
	}
	const struct gpuring_gpu *gpu = gpuring_list_get_gpu(list, 0);
	gpuring_reader_start(reader, 100000000, GPURING_WAKE_NEVER);

	while (lines) {
		poll(NULL, 0, 250); /* a game would draw here */
		const struct gpuring_sample *sample = gpuring_reader_latest(reader);

		if (sample && sample->age_ns < 500000000 && !isnan(sample->values[0]))
			printf("%s%s %5.1f%% busy\n", gpu->model,
			       gpu->simulated ? " (simulated)" : "", sample->values[0]);
		else
			printf("%s: no data\n", gpu->model);
		fflush(stdout);
		lines -= lines > 0;
	}
	gpuring_reader_close(reader);
	gpuring_list_close(list);
	return EXIT_SUCCESS;
}
/* NOLINTEND(modernize-use-nullptr) */
