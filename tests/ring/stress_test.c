/*
 * One writer at full speed, through the wrap of `head`, against readers in other processes that are
 * lapped, stopped and killed. Record n has the time n and the totals n, 2n, 3n...
 */
#include "ring/cursor.h"
#include "ring/list.h"
#include "ring/slots.h"
#include "ring/writer.h"
#include "tests/unit.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define COLUMNS 12
#define SLOTS 16
#define SIGNAL_ROUNDS 50

enum {
	STEADY,
	STOPPED,
	KILLED,
	READERS
};
enum verdict {
	EXACT_AND_LAPPED,
	TORN,
	WRONG_TOTAL,
	NEVER_LAPPED
};

static struct gpuring_field fields[COLUMNS];
static struct listed_gpu gpu = { .feeds[0] = { .info = { .field_count = COLUMNS, .note = "" },
					       .fields = fields,
					       .filled = true } };

static void describe_fields(void)
{
	static char names[COLUMNS][2];

	for (size_t i = 0; i < COLUMNS; i++) {
		names[i][0] = (char)('A' + i);
		fields[i] =
			(struct gpuring_field){ names[i], "", "", "", "", "", .id = (uint32_t)i };
	}
}

static void write_record(struct writer *writer, uint64_t n)
{
	uint64_t head[RECORD_HEAD_WORDS] = { [RECORD_TS_NS] = n, [RECORD_DUE_NS] = n };
	uint64_t columns[COLUMNS];

	for (uint64_t i = 0; i < COLUMNS; i++)
		columns[i] = n * (i + 1);
	writer_append(writer, head, nullptr, columns);
}

static enum verdict read_until(struct cursor *cursor, uint64_t last)
{
	uint64_t first = cursor->base.head[RECORD_TS_NS];
	uint64_t total = 0, read = 0, lost = 0;

	while (cursor->base.head[RECORD_TS_NS] != last) {
		cursor->batch_end = slots_head(&cursor->ring);
		for (const struct gpuring_sample *sample; (sample = cursor_next(cursor)); read++) {
			for (uint64_t i = 0; i < COLUMNS; i++)
				if (sample->values[i] != (double)(sample->dur_ns * (i + 1)))
					return TORN;
			total += (uint64_t)sample->values[COLUMNS - 1];
			lost += sample->lost_records;
		}
	}
	if (total != (last - first) * COLUMNS || read + lost > last - first)
		return WRONG_TOTAL;
	return lost ? EXACT_AND_LAPPED : NEVER_LAPPED;
}

static pid_t start_reader(const struct writer *writer, uint64_t last)
{
	struct cursor cursor = { .projection.gpu = &gpu.gpu, .period_ns = 1 };

	for (size_t i = 0; i < COLUMNS; i++)
		assert_int_equal(projection_add(&cursor.projection, fields[i].name), i);
	assert_int_equal(projection_compile(&cursor.projection), 0);
	assert_int_equal(cursor_allocate(&cursor), 0);
	assert_int_equal(description_map(&cursor.ring, GPURING_FEED_COUNTERS, writer->fd), 0);
	projection_bind(&cursor.projection, &cursor.ring, (uint32_t[PROTOCOL_MAX_COUNTABLES]){});
	cursor_begin(&cursor, writer->tick_start);
	cursor.deadline_ns = cursor.base.head[RECORD_DUE_NS] + 1;

	pid_t pid = fork();
	if (pid == 0)
		_exit(read_until(&cursor, last));
	cursor_free(&cursor);
	return pid;
}

static void no_record_is_torn_and_totals_are_exact(void **)
{
	uint64_t last = is_long_run() ? 1'000'000'000 : 20'000'000;
	struct writer_feed feed = { .info = gpu.feeds[0].info,
				    .fields = fields,
				    .column_count = COLUMNS };
	struct writer writer;
	pid_t readers[READERS];
	int status;

	describe_fields();
	assert_int_equal(writer_open(&writer, &feed, SLOTS, SIZE_MAX), 0);
	writer.sequence = UINT32_MAX - last / 2;
	writer.tick_end = (uint32_t)writer.sequence;
	write_record(&writer, 0);
	for (size_t i = 0; i < READERS; i++)
		readers[i] = start_reader(&writer, last);

	for (uint64_t round = 0, n = 1; round < SIGNAL_ROUNDS; round++) {
		kill(readers[STOPPED], round % 2 ? SIGCONT : SIGSTOP);
		kill(readers[KILLED], SIGKILL);
		waitpid(readers[KILLED], &status, 0);
		assert_true(WIFSIGNALED(status)); /* it had found nothing wrong */
		readers[KILLED] = start_reader(&writer, last);
		for (; n <= last / SIGNAL_ROUNDS * (round + 1); n++)
			write_record(&writer, n);
	}
	assert_true(writer.sequence > UINT32_MAX);
	for (size_t i = 0; i < READERS; i++) {
		waitpid(readers[i], &status, 0);
		assert_true(WIFEXITED(status));
		assert_int_equal(WEXITSTATUS(status), EXACT_AND_LAPPED);
	}
	print_message("%" PRIu64 " records\n", last);
	writer_close(&writer);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		no_record_is_torn_and_totals_are_exact) };

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
