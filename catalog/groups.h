/* The groups that fields are sorted into. */
#pragma once

enum group {
	GROUP_SYSTEM,
	GROUP_VERTICES,
	GROUP_FRAGMENTS,
	GROUP_PRIMITIVES,
	GROUP_MEMORY,
	GROUP_COMPUTE,
};

static inline const char *group_name(enum group group)
{
	static const char names[][sizeof("primitives")] = {
		"system", "vertices", "fragments", "primitives", "memory", "compute",
	};

	return names[group];
}
