/* This process on a board of its own, in simulated time. */
#pragma once

#include "base/array.h"
#include "base/clock.h"
#include "sim/model/state.h"
#include "tests/unit.h"

#include <errno.h>

#define RIG_TEST(name) cmocka_unit_test_teardown(name, rig_remove)

/* Replaces any earlier board. Returns its state. */
const struct sim_state *rig_create(const char *spec);
int rig_remove(void **unused);

void rig_set(const char *settings);
void rig_pass(uint64_t ns);

/* Where the board keeps `path`. Valid until the next call. */
const char *rig_path(const char *path);

int rig_open_node(void);

/* Returns the result, or a negative errno. */
int rig_call(int fd, uint32_t request, void *argument);

/* A file's text, or the name of the error. Valid until the next call. */
const char *rig_read(const char *path);
