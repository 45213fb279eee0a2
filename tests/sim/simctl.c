/* Makes boards, injects faults and prints the truth, for tests. */
#include "base/log.h"
#include "base/usage.h"
#include "sim/board.h"
#include "tests/sim/truth.h"

#include <stdlib.h>
#include <string.h>

static int print_truth(const char *folder, size_t gpu)
{
	struct sim_board board;
	bool found = sim_attach(&board, folder, false) == 0 && gpu < board.state->gpu_count;

	if (found)
		truth_print(&board, (uint32_t)gpu);
	else
		log_error("%s is not a board with a GPU %zu", folder, gpu);
	sim_detach(&board);
	return found ? EXIT_SUCCESS : EXIT_FAILURE;
}

static bool is_command(int argc, char *argv[], const char *name, int operands)
{
	return argc == operands + 2 && strcmp(argv[1], name) == 0;
}

int main(int argc, char *argv[])
{
	log_set_program("simctl");
	if (is_command(argc, argv, "create", 2))
		return sim_board_create(argv[3], argv[2]) != 0;
	if (is_command(argc, argv, "set", 3))
		return sim_board_set(argv[2], strtoul(argv[3], nullptr, 10), argv[4]) != 0;
	if (is_command(argc, argv, "truth", 2))
		return print_truth(argv[2], strtoul(argv[3], nullptr, 10));
	if (is_command(argc, argv, "list", 0)) {
		sim_board_list(stdout);
		return EXIT_SUCCESS;
	}
	log_error("usage: create FOLDER SPEC | set FOLDER GPU KEY=VALUE,... | truth FOLDER GPU | "
		  "list");
	return EXIT_USAGE;
}
