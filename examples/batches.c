/* Prints every interval of some counters, until standard input ends: batches PERIOD_NS FIELD... */
#include <errno.h>
#include <gpuring.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TIMEOUT_MS 5000

static void check(int result, const char *what)
{
	if (result < 0) {
		fprintf(stderr, "batches: %s: %s\n", what, strerror(-result));
		exit(EXIT_FAILURE);
	}
}

static void print_batch(struct gpuring_reader *reader)
{
	/* An error only says that the sampler is away: the reader will find it again. */
	gpuring_reader_read(reader);
	for (const struct gpuring_sample *sample; (sample = gpuring_reader_next(reader));) {
		printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %s", sample->ts_ns, sample->dur_ns,
		       sample->unmeasured_ns, gpuring_cause_name(sample->cause));
		for (size_t i = 0; gpuring_reader_get_field(reader, i); i++)
			printf(" %.16g", sample->values[i]);
		putchar('\n');
	}
	fflush(stdout);
}

static void print_until_input_ends(struct gpuring_reader *reader)
{
	struct pollfd inputs[] = { { .fd = 0, .events = POLLIN },
				   { .fd = gpuring_reader_get_fd(reader), .events = POLLIN } };

	puts("ts_ns dur_ns unmeasured_ns cause values...");
	do
		print_batch(reader);
	while (poll(inputs, 2, -1) > 0 && !inputs[0].revents);

	/* The last interval ends now, and not at the last whole period. */
	gpuring_reader_sync(reader);
	gpuring_reader_wait(reader, TIMEOUT_MS);
	print_batch(reader);
}

int main(int argc, char **argv)
{
	struct gpuring_list *list;
	struct gpuring_reader *reader;
	char *rest = nullptr;
	uint64_t period_ns = argc > 2 ? strtoull(argv[1], &rest, 10) : 0;

	if (!period_ns || *rest) {
		fputs("usage: batches PERIOD_NS FIELD...\n", stderr);
		return 2;
	}
	check(gpuring_list_open(nullptr, TIMEOUT_MS, &list), gpuring_socket_path(nullptr));

	const struct gpuring_gpu *gpu = gpuring_list_get_gpu(list, 0);
	check(gpu ? gpuring_reader_open(gpu, GPURING_FEED_COUNTERS, &reader) : -ENODEV,
	      "the first GPU's counters");
	for (int i = 2; i < argc; i++)
		check(gpuring_reader_add(reader, argv[i]), argv[i]);
	check(gpuring_reader_start(reader, period_ns, GPURING_WAKE_DEFAULT), "the period");
	check(gpuring_reader_wait(reader, TIMEOUT_MS), "the sampler's answer");

	print_until_input_ends(reader);
	gpuring_reader_close(reader);
	gpuring_list_close(list);
	return EXIT_SUCCESS;
}
