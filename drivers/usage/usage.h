/* The device and processes feeds of any GPU, from fdinfo and sysfs. */
#pragma once

#include "drivers/source.h"

extern const struct source_ops usage_source;
