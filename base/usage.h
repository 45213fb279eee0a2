/* Command lines: exit statuses, and the one line for a wrong flag. */
#pragma once

#include <getopt.h>

#define EXIT_USAGE 2

/*
 * getopt_long() up to the first operand. For an unknown flag or a missing value it logs the cause
 * and `command --help` as the remedy, and returns '?'.
 */
int usage_next_flag(int argc, char *const argv[], const char *letters, const struct option *flags,
		    const char *command);
