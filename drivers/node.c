#include "drivers/node.h"

#include "drivers/source.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <xf86drm.h>

bool node_has_driver(int fd, const char *driver)
{
	drmVersionPtr version = drmGetVersion(fd);
	bool matches = version && strcmp(version->name, driver) == 0;

	drmFreeVersion(version);
	return matches;
}

int node_open(const struct source *source)
{
	int fd = source->host->open_node(source->gpu);

	if (fd < 0 || node_has_driver(fd, source->gpu->driver))
		return fd;
	close(fd);
	return -ENODEV;
}

int node_call(int fd, unsigned long request, void *argument)
{
	/* The request is an int to musl and bionic, and the kernel reads only 32 bits of it. */
	int result = ioctl(fd, (unsigned)request, argument);

	return result < 0 ? -errno : result;
}
