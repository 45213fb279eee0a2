/* Command lines: exit statuses, and the one line for a wrong flag. */
#pragma once

#include <getopt.h>

#define EXIT_USAGE 2
#define USAGE_OPERAND 1

/*
 * getopt_long() up to the first operand. For an unknown flag or a missing value it logs the cause
 * and `command --help` as the remedy, and returns '?'. If `letters` starts with '-', flags may
 * follow operands, each of which comes as USAGE_OPERAND with its `optarg`, up to a "--".
 */
int usage_next_flag(int argc, char *const argv[], const char *letters, const struct option *flags,
		    const char *command);

/* After the flags. False if an operand is left, which is logged. */
bool usage_has_no_operand(char *const argv[], const char *command);
