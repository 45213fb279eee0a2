/* For builds without json-c. */
#include "base/log.h"
#include "sim/replay.h"

#include <errno.h>

int replay_open(struct replay *replay, const char *path, struct sim_state *state)
{
	(void)replay;
	(void)state;
	log_error("cannot replay %s: this build reads no JSON; use a full build", path);
	return -EINVAL;
}

void replay_samples(const struct replay *replay, uint32_t index, struct sim_gpu *gpu)
{
	(void)replay;
	(void)index;
	(void)gpu;
}

void replay_close(struct replay *replay)
{
	(void)replay;
}
