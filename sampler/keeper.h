/*
 * The keeper is the sampler's privileged process. No client can reach it: it does six fixed things
 * for the main process, and puts the switches back when that one ends, however it ends.
 */
#pragma once

#include "config/config.h"
#include "drivers/msm/privileged.h"
#include "drivers/source.h"

enum keeper_task {
	KEEPER_OPEN_NODE,
	KEEPER_HOLD_SWITCH,
	KEEPER_RELEASE_SWITCH,
	KEEPER_SET_SYSPROF,
	KEEPER_OPEN_STREAM,
	KEEPER_SCAN_CLIENTS,
	KEEPER_QUIT,
};

/*
 * The answer is an int32_t. After a scan, that many messages of one client each follow; after a
 * stream's -E2BIG, one with its counts.
 */
struct keeper_request {
	enum keeper_task task;
	enum kernel_switch which;
	struct gpu gpu;
	struct msm_stream_request stream;
};

/* The keeper's whole life. On KEEPER_QUIT it removes `socket_path`, unless that is NULL. */
_Noreturn void keeper_run(int channel, const struct config *config, const char *socket_path);
