/* The main process's way to the keeper. */
#pragma once

#include "config/config.h"
#include "drivers/source.h"

extern const struct source_host keeper_host;

/* Forks the keeper, without the `listener`. Returns the channel, which hangs up if it dies. */
int host_start_keeper(const struct config *config, int listener, const char *socket_path);

/* Returns once the keeper has put everything back. */
void host_stop_keeper(void);
