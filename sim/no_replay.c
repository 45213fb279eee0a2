/* For builds without json-c. */
#include "base/log.h"
#include "sim/replay.h"

#include <errno.h>

int replay_open(struct replay *, const char *path, struct sim_state *)
{
	log_error("cannot replay %s: this build reads no JSON; use a full build", path);
	return -EINVAL;
}

void replay_samples(const struct replay *, uint32_t, struct sim_gpu *)
{
}

void replay_close(struct replay *)
{
}
