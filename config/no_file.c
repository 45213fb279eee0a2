/* config_load() for a build without json-c. */
#include "config/config.h"

#include "base/log.h"

#include <errno.h>

int config_load(struct config *, const char *path)
{
	if (!path)
		return 0;
	log_error("%s: this build reads no configuration file; give its keys as flags", path);
	return -ENOTSUP;
}
