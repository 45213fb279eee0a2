/* Prints every interval of some counters, until standard input ends: batches PERIOD_NS FIELD... */
#include <gpuring.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TIMEOUT_MS 5000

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

static int follow(struct gpuring_reader *reader, uint64_t period_ns, char **names)
{
	struct pollfd inputs[] = { { .fd = 0, .events = POLLIN },
				   { .fd = gpuring_reader_get_fd(reader), .events = POLLIN } };
	int result = 0;

	while (*names && result >= 0)
		result = gpuring_reader_add(reader, *names++);
	if (result >= 0)
		result = gpuring_reader_start(reader, period_ns, GPURING_WAKE_DEFAULT);
	if (result >= 0)
		result = gpuring_reader_wait(reader, TIMEOUT_MS);
	if (result < 0)
		return result;

	puts("ts_ns dur_ns unmeasured_ns cause values...");
	do
		print_batch(reader);
	while (poll(inputs, 2, -1) > 0 && !inputs[0].revents);

	/* The last interval ends now, and not at the last whole period. */
	gpuring_reader_sync(reader);
	gpuring_reader_wait(reader, TIMEOUT_MS);
	print_batch(reader);
	return 0;
}

int main(int argc, char **argv)
{
	struct gpuring_list *list;
	struct gpuring_reader *reader = NULL;

	if (argc < 3) {
		fputs("usage: batches PERIOD_NS FIELD...\n", stderr);
		return 2;
	}

	int result = gpuring_list_open(NULL, TIMEOUT_MS, &list);
	if (result > 0)
		result = gpuring_reader_open(gpuring_list_get_gpu(list, 0), GPURING_FEED_COUNTERS,
					     &reader);
	if (reader)
		result = follow(reader, strtoull(argv[1], NULL, 10), argv + 2);
	if (result || !reader)
		fprintf(stderr, "batches: %s\n", result ? strerror(-result) : "no GPU");

	int status = result || !reader ? EXIT_FAILURE : EXIT_SUCCESS;
	gpuring_reader_close(reader);
	gpuring_list_close(list);
	return status;
}
