#pragma once

#include <stddef.h>
#include <sys/param.h> /* MIN and MAX */

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

/*
 * Returns `items` with room for one more after `count`, or NULL with `items` intact. The capacity
 * is implied: it doubles whenever the count reaches a power of two.
 */
[[nodiscard]] void *array_grow(void *items, size_t count, size_t item_bytes);
