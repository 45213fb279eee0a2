#include "base/log.h"
#include "base/usage.h"
#include "cli/commands.h"
#include "cli/gate.h"
#include "cli/recording/recording.h"
#include "cli/summary/print.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define MAX_FILES 2
#define MAX_GATES 64

static const char help[] =
	"Usage: gpuring report [OPTION...] A.jsonl [B.jsonl]\n"
	"Sums up a recording as 'gpuring stat' does, or compares B with A. The file - is\n"
	"standard input. A line may be 4 MiB long, and a file any length.\n\n"
	"      --fail-if TEST    exit with 1 if TEST holds or cannot be judged; up to 64\n"
	"                          'gpu_busy>+5%'     B is more than 1.05 times A\n"
	"                          'gpu_busy>+5'      B is more than 5 points above A\n"
	"                          'fps<-3%'          B is less than 0.97 times A\n"
	"                          'frame_p99>20ms'   it is above 20 ms in the last file\n"
	"      --json            print one JSON object\n"
	"  -h, --help            show this help\n";

enum {
	FLAG_FAIL_IF = 256,
	FLAG_JSON,
};

struct report {
	char *paths[MAX_FILES];
	size_t file_count;
	struct summary *summaries[MAX_FILES];
	struct gate gates[MAX_GATES];
	size_t gate_count;
	struct document document; /* has `out` only with --json */
};

static struct summary *read_file(const char *path)
{
	if (strcmp(path, "-") == 0)
		return recording_read(stdin, "standard input");

	FILE *file = fopen(path, "re");
	if (!file) {
		log_error("cannot open %s: %s", path, strerror(errno));
		return nullptr;
	}

	struct summary *summary = recording_read(file, path);
	fclose(file);
	return summary;
}

static int check_gates(struct report *report)
{
	const struct summary *before = report->file_count > 1 ? report->summaries[0] : nullptr;
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < report->gate_count; i++) {
		int gate_status =
			gate_check(&report->gates[i], before,
				   report->summaries[report->file_count - 1], &report->document);

		status = MAX(status, gate_status);
	}
	return status;
}

static int write_report(struct report *report)
{
	struct document *document = &report->document;

	document_open(document, nullptr, '{');
	document_open(document, "recordings", '[');
	for (size_t i = 0; i < report->file_count; i++) {
		document_open(document, nullptr, '{');
		document_text(document, "file", report->paths[i]);
		summary_write_json(document, report->summaries[i]);
		document_close(document, '}');
	}
	document_close(document, ']');
	document_open(document, "checks", '[');

	int status = check_gates(report);
	document_close(document, ']');
	document_close(document, '}');
	return status;
}

static int print_report(struct report *report)
{
	if (report->file_count == 1)
		summary_print(stdout, report->summaries[0], report->paths[0]);
	else
		summary_print_comparison(stdout, report->summaries, report->paths);
	if (report->gate_count)
		putchar('\n');
	fflush(stdout);
	return check_gates(report);
}

static int make_report(struct report *report)
{
	int status = EXIT_SUCCESS;

	for (size_t i = 0; !status && i < report->file_count; i++)
		if (!(report->summaries[i] = read_file(report->paths[i])))
			status = EXIT_FAILURE;
	if (!status)
		status = report->document.out ? write_report(report) : print_report(report);
	for (size_t i = 0; i < report->file_count; i++)
		summary_close(report->summaries[i]);
	return status;
}

static bool check_operands(const struct report *report)
{
	if (!report->file_count || report->file_count > MAX_FILES) {
		log_error("give one recording, or two to compare; see 'gpuring report --help'");
		return false;
	}
	if (report->file_count == 2 && !strcmp(report->paths[0], "-") &&
	    !strcmp(report->paths[1], "-")) {
		log_error("only one recording can come from standard input; give a file too");
		return false;
	}
	for (size_t i = 0; i < report->gate_count; i++)
		if (report->gates[i].is_change && report->file_count == 1) {
			log_error("--fail-if: '%s' is a change; "
				  "give two recordings, or drop the sign",
				  report->gates[i].text);
			return false;
		}
	return true;
}

static bool add_gate(struct report *report, const char *text)
{
	if (report->gate_count < MAX_GATES)
		return gate_parse(&report->gates[report->gate_count++], text);
	log_error("--fail-if: give at most %d", MAX_GATES);
	return false;
}

/* Counts the ones too many as well. */
static void add_path(struct report *report, char *path)
{
	if (report->file_count < MAX_FILES)
		report->paths[report->file_count] = path;
	report->file_count++;
}

int report_main(int argc, char **argv)
{
	static const struct option flags[] = { { "fail-if", required_argument, nullptr,
						 FLAG_FAIL_IF },
					       { "json", no_argument, nullptr, FLAG_JSON },
					       { "help", no_argument, nullptr, 'h' },
					       {} };
	struct report report = {};
	int flag;

	while ((flag = usage_next_flag(argc, argv, "-h", flags, "gpuring report")) >= 0) {
		if (flag == 'h') {
			fputs(help, stdout);
			return EXIT_SUCCESS;
		}
		if (flag == USAGE_OPERAND)
			add_path(&report, optarg);
		else if (flag == FLAG_JSON)
			report.document.out = stdout;
		else if (flag != FLAG_FAIL_IF || !add_gate(&report, optarg))
			return EXIT_USAGE;
	}
	while (optind < argc)
		add_path(&report, argv[optind++]);
	return check_operands(&report) ? make_report(&report) : EXIT_USAGE;
}
