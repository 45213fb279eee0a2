/* gpuring-exporter's waiting: for its work, a signal, the end of the duration and the watchdog. */
#pragma once

#include <stdint.h>

struct loop {
	int signal_fd;
	int watchdog_fd;
	uint64_t end_ns;
};

/* Takes over the signals, starts the duration (0 for none) and tells systemd that all is ready. */
int loop_open(struct loop *loop, uint64_t duration_ns);

/*
 * Waits until `fd` (which may be -1) is readable, `until_ns` has come, or for no reason. Returns
 * false when it is time to stop.
 */
bool loop_wait(const struct loop *loop, int fd, uint64_t until_ns);

/* Forgets the signals so far, and lets the next one end the program at once. */
void loop_release_signals(const struct loop *loop);

void loop_close(struct loop *loop);

/* Logs why it fails. */
int loop_drop_capabilities(void);
