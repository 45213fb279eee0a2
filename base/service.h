/* What a daemon owes systemd and Android's init. */
#pragma once

#include <signal.h>
#include <stdint.h>

/* The listening socket that systemd or init (as `android_name`) handed over, or -ENOENT. */
int service_inherit_socket(const char *android_name);

/* For a daemon that will be ready only inside a sandbox that forbids new sockets. */
void service_connect_manager(void);

/* Tells systemd, if it listens, that the daemon is ready. */
void service_notify_ready(void);

/* A timer to poll, after which to call service_feed_watchdog(); -ENOENT with no watchdog. */
int service_open_watchdog(void);
void service_feed_watchdog(int timer_fd);

/* SIGINT, SIGTERM and, except under nohup, SIGHUP. */
sigset_t service_stop_signals(void);

/* Blocks those, ignores SIGPIPE and SIGXFSZ, and returns a signalfd. */
int service_open_signals(void);

/* Keeps only the capabilities in the mask `keep`, for good. Call it before starting threads. */
int service_drop_capabilities(uint64_t keep);
