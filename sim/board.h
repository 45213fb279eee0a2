/*
 * Simulated boards. A board is a folder; a program started with the model preloaded sees its GPUs
 * in place of the machine's. Errors are negative errnos, and are logged with cause and remedy.
 */
#pragma once

#include <stddef.h>
#include <stdio.h>

/*
 * Makes `folder`, whose parent should be private, from `BOARD[+BOARD][,key=value...]` or from the
 * path of a bundle. A wrong spec is -EINVAL. A failure leaves nothing behind.
 */
int sim_board_create(const char *spec, const char *folder);

/* Applies `key=value[,key=value...]` to one GPU of a board that may be in use. */
int sim_board_set(const char *folder, size_t gpu, const char *settings);

/*
 * Sets GPURING_SIM and LD_PRELOAD, so that programs executed from now on see the board. The model
 * is found relative to this program. Call it in the child, between fork() and exec().
 */
int sim_board_export(const char *folder);

/* Prints the boards and the workloads, one a line with a description. */
void sim_board_list(FILE *out);
