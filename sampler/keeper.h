/*
 * The keeper is the sampler's privileged process. No client can reach it: it does six fixed things
 * for the main process, and puts the switches back when that one ends, however it ends.
 */
#pragma once

#include "base/array.h"
#include "config/config.h"
#include "drivers/msm/privileged.h"
#include "drivers/source.h"
#include "drivers/usage/clients.h"

enum keeper_task {
	KEEPER_OPEN_NODE,
	KEEPER_HOLD_SWITCH,
	KEEPER_RELEASE_SWITCH,
	KEEPER_SET_SYSPROF,
	KEEPER_OPEN_STREAM,
	KEEPER_SCAN_CLIENTS,
	KEEPER_QUIT,
};

/* Well within the largest message that a socket takes. */
#define KEEPER_CLIENTS_PER_MESSAGE 32

/*
 * The answer is an int32_t. After a scan, that many clients follow in as few messages as hold them;
 * after a stream's -E2BIG, one message with its counts.
 */
struct keeper_request {
	enum keeper_task task;
	enum kernel_switch which;
	size_t client_capacity;
	struct gpu gpu;
	struct msm_stream_request stream;
};

static inline size_t keeper_message_bytes(int32_t clients_left)
{
	return (size_t)MIN(clients_left, KEEPER_CLIENTS_PER_MESSAGE) * sizeof(struct drm_client);
}

/* The keeper's whole life. On KEEPER_QUIT it removes `socket_path`, unless that is NULL. */
[[noreturn]] void keeper_run(int channel, const struct config *config, const char *socket_path);
