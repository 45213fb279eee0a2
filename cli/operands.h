/* For subcommands that run no command, and so can take flags after their operands. */
#pragma once

#include <getopt.h>
#include <stdbool.h>

/*
 * Reorders the arguments so that usage_next_flag() meets every flag before the first operand. False
 * for wrong usage, which is logged.
 */
bool operands_move_last(int argc, char **argv, const struct option *flags);

/* After the flags. False if there is an operand, which is logged. */
bool operands_are_absent(char **argv);
