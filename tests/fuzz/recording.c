/* Any bytes as a recording: read, printed every way, and held against json-c. */
#include "cli/recording/recording.h"

#include "cli/summary/print.h"
#include "tests/cli/scan_check.h"

#include <stdint.h>

/* An input that starts with '+' follows these, so that its lines get past the first checks. */
static const char opening[] =
	"{\"type\":\"header\",\"format\":1}\n"
	"{\"type\":\"gpu\",\"gpu\":0,\"counters\":[{\"name\":\"B\"},"
	"{\"name\":\"gpu_busy\",\"unit\":\"percent\",\"formula\":\"B/DT\"},"
	"{\"name\":\"E\",\"feed\":\"processes\"},"
	"{\"name\":\"engine_busy\",\"feed\":\"processes\",\"formula\":\"E/DT\"}]}\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_first_line(const uint8_t *data, size_t size)
{
	static struct line *ours;
	static struct line *theirs;
	char *text = strndup((const char *)data, size);

	if (!ours) {
		ours = line_open();
		theirs = line_open();
	}
	text[strcspn(text, "\n")] = '\0';
	if (scan_check(ours, theirs, text) == SCAN_DISAGREED)
		abort();
	free(text);
}

static void print_every_way(struct summary *summary)
{
	struct document document = { .out = fopen("/dev/null", "we") };

	summary_print(document.out, summary, "input");
	summary_print_comparison(document.out, (struct summary *[]){ summary, summary },
				 (char *[]){ "A", "B" });
	summary_write_json(&document, summary);
	fclose(document.out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	bool follows_opening = size && *data == '+';
	FILE *file = fmemopen(nullptr, sizeof(opening) + size, "w+");

	check_first_line(data, size);
	fputs(follows_opening ? opening : "", file);
	fwrite(data + follows_opening, 1, size - follows_opening, file);
	fseek(file, 0, SEEK_SET);

	struct summary *summary = recording_read(file, "input");
	if (summary)
		print_every_way(summary);
	summary_close(summary);
	fclose(file);
	return 0;
}
