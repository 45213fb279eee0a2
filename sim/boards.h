/* The described boards. */
#pragma once

#include "sim/model/hardware.h"

#include <stddef.h>

struct board_entry {
	const char *name;
	const char *description;
	struct sim_hardware hardware;
};

/* The board at `position`, or NULL past the last. */
const struct board_entry *boards_get(size_t position);

/* The board named by `length` bytes of `name`, or NULL. */
const struct board_entry *boards_find(const char *name, size_t length);
