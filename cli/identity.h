/* How every subcommand introduces a GPU. */
#pragma once

#include "cli/document.h"
#include "ring/gpuring.h"

void identity_print(FILE *out, const struct gpuring_gpu *gpu);

/* Adds members to the open object. */
void identity_write(struct document *document, const struct gpuring_gpu *gpu);
