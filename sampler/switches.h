/*
 * The kernel switches that sampling needs. An old value is saved in the state folder before the
 * switch is written, so that it can be put back after any crash.
 */
#pragma once

#include "config/config.h"
#include "drivers/source.h"

/* Puts back every switch that no running sampler holds. Returns the first failure. */
int switches_restore(const struct config *config);

/* As in struct source_host. -EPERM if the configuration forbids the write. */
int switches_hold(const struct config *config, const struct gpu *gpu, enum kernel_switch which);
void switches_release(const struct config *config, const struct gpu *gpu, enum kernel_switch which);

void switches_release_all(const struct config *config);
