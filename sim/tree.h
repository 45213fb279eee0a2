/* Writes the files of a board's folder, or takes the same files away again. */
#pragma once

#include "sim/model/state.h"

#include <sys/types.h>

/* The first failure is kept in `error`. Paths are relative to the folder. */
struct tree {
	int folder_fd;
	bool removing;
	int error;
};

struct tree_text {
	char text[256];
};

[[gnu::format(printf, 1, 2)]]
struct tree_text tree_format(const char *format, ...);

#define TREE_TEXT(...) (tree_format(__VA_ARGS__).text)

/* These make the folders on the way, and remove those that they leave empty. */
void tree_file(struct tree *tree, const char *folder, const char *name, mode_t mode,
	       const char *text);
void tree_link(struct tree *tree, const char *folder, const char *name, const char *target);
void tree_node(struct tree *tree, const char *folder, const char *name, int major, int minor);

/* A link to another path of the board, which still works when the folder is reached elsewhere. */
void tree_link_within(struct tree *tree, const char *folder, const char *name, const char *path);

/* What the board has even without the GPU's driver. */
void sysfs_describe_device(struct tree *tree, const struct sim_gpu *gpu, uint32_t index);

/* What loading the driver's module adds, and what binding it to the GPU adds. */
void sysfs_describe_module(struct tree *tree, const struct sim_gpu *gpu, uint32_t index);
void sysfs_describe_binding(struct tree *tree, const struct sim_gpu *gpu, uint32_t index);

/* With `clients`, also the processes that use the GPU. */
void procfs_describe(struct tree *tree, const struct sim_gpu *gpu, uint32_t index, bool clients);
