/* Where gpuring's other parts are: beside this program, in a build tree as in an installation. */
#pragma once

#include <limits.h>

/* These log why they fail. */
int paths_find_program(const char *name, char path[PATH_MAX]);
int paths_find_library(const char *name, char path[PATH_MAX]);

/* Adds a library to this process's LD_PRELOAD, after the caller's own. */
void paths_preload(const char *library);
