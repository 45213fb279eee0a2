#include "base/array.h"
#include "base/file.h"
#include "base/log.h"
#include "base/usage.h"
#include "cli/commands.h"
#include "cli/style.h"
#include "config/nearest.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *purpose;
};

int extras_refuse(const char *what)
{
	log_error("%s is not part of a minimal build; use a full one", what);
	return EXIT_USAGE;
}

static void print_help(FILE *out, const struct command *commands, size_t count)
{
	fputs("Usage: gpuring COMMAND [OPTION...]\n"
	      "Shows what a GPU is doing, and why.\n\n",
	      out);
	for (size_t i = 0; i < count; i++)
		if (commands[i].run)
			fprintf(out, "  %-8s %s\n", commands[i].name, commands[i].purpose);
	fputs("\n'gpuring COMMAND --help' gives a command's options; --version, the version.\n",
	      out);
	if (extras.create_board)
		fputs("With no GPU at hand, try 'gpuring top --simulate rk3399'.\n", out);
}

static int refuse_command(const char *typed, const struct command *commands, size_t count)
{
	struct nearest nearest = { .typed = typed };

	for (size_t i = 0; i < count; i++)
		nearest_consider(&nearest, commands[i].name);
	if (*typed == '-')
		log_error("give a command, such as top or stat, before %s; see 'gpuring --help'",
			  typed);
	else if (nearest.name)
		log_error("unknown command '%s'; did you mean %s?", typed, nearest.name);
	else
		log_error("unknown command '%s'; see 'gpuring --help'", typed);
	return EXIT_USAGE;
}

static int dispatch(int argc, char **argv)
{
	const struct command commands[] = {
		{ "doctor", doctor_main, "Is my GPU usable? Checks each source and gives the fix" },
		{ "list", list_main, "What can it measure? Lists the metrics and counters" },
		{ "top", extras.top, "What is it doing now? Load, clock, heat and processes" },
		{ "stat", stat_main, "Why is it slow? Totals, metrics and a verdict" },
		{ "record", record_main,
		  "What happened when? Saves a Perfetto trace or JSON lines" },
		{ "report", extras.report, "Did my change help? Sums up and compares recordings" },
	};

	if (argc < 2) {
		print_help(stderr, commands, ARRAY_SIZE(commands));
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "help") && argc > 2) {
		argv[1] = argv[2];
		argv[2] = "--help";
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		print_help(stdout, commands, ARRAY_SIZE(commands));
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[1], "--version")) {
		puts("gpuring " GPURING_VERSION);
		return EXIT_SUCCESS;
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(argv[1], commands[i].name))
			return commands[i].run ? commands[i].run(argc - 1, argv + 1)
					       : extras_refuse(argv[1]);
	return refuse_command(argv[1], commands, ARRAY_SIZE(commands));
}

/* Or a socket or a recording would take a closed one's number, and get the messages. */
static void fill_standard_descriptors(void)
{
	int fd;

	while ((fd = open("/dev/null", O_RDONLY | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
		;
	file_close(&fd);
}

int main(int argc, char **argv)
{
	fill_standard_descriptors();

	int status = dispatch(argc, argv);
	bool written = style_flush(stdout, "standard output");

	return status || written ? status : EXIT_FAILURE;
}
