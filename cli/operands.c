#include "cli/operands.h"

#include "base/log.h"

#include <stddef.h>

/* A silent pass of getopt_long() does it. */
bool operands_move_last(int argc, char **argv, const struct option *flags)
{
	const char *last = argv[argc - 1];
	int flag;

	while ((flag = getopt_long(argc, argv, ":h", flags, NULL)) >= 0)
		/* Moved forward, it would take an operand for its value. */
		if (flag == ':') {
			log_error("%s needs a value; see 'gpuring %s --help'", last, argv[0]);
			return false;
		}
	optind = 0;
	return true;
}

bool operands_are_absent(char **argv)
{
	if (argv[optind])
		log_error("unexpected argument '%s'; see 'gpuring %s --help'", argv[optind],
			  argv[0]);
	return !argv[optind];
}
