/* DRM nodes. Each driver gives an ioctl number its own meaning, so check whose a node is. */
#pragma once

struct source;

bool node_has_driver(int fd, const char *driver);

/* Opens the source's render node. -ENODEV if a rebind has given that node to another driver. */
int node_open(const struct source *source);

/* An ioctl that returns its result or a negative errno, and unlike drmIoctl() does not retry. */
int node_call(int fd, unsigned long request, void *argument);
