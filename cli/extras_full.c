#include "cli/commands.h"
#include "sim/board.h"
#include "sim/bundle.h"

const struct extras extras = {
	.top = top_main,
	.report = report_main,
	.list_boards = sim_board_list,
	.create_board = sim_board_create,
	.export_board = sim_board_export,
	.capture_bundle = bundle_capture,
};
